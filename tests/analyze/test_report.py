"""The report, in a real browser that opens it from a file."""

import math
import os
import random
import shutil

import pytest

import rulec
from rulec.analyze.edge_rows import edge_rows
from rulec.analyze.report import report_html
from rulec.errors import InvalidRow, RulecError
from rulec.model.decisions import Hit
from rulec.model.evaluator import decide
from rulec.model.types import value_text
from tests.made_tables import partition, table_of
from tests.random_models import random_model

GOLF = """
input outlook: text in {"overcast", "rain", "sunny"} else "rain"
input humidity: number in 0..100 default 80
input windy: boolean default false
decision play: text in {"no", "yes"}
  rule dry: if outlook = "sunny" and humidity <= 75 then "yes" seen "yes": 2
  rule damp: if outlook = "sunny" and humidity > 75 then "no" seen "no": 3
  rule grey: if outlook = "overcast" then "yes" seen "yes": 4
  rule storm: if outlook = "rain" and windy = true then "no" seen "no": 2
  rule shower: if outlook = "rain" and windy = false then "yes" seen "yes": 3
"""

# Types each row into the form, and reads back what the page then shows.
TYPE_ROWS = """rows => rows.map(row => {
  const fields = [...document.querySelectorAll("#fields input")];
  for (const field of fields) field.value = row[field.name];
  document.getElementById("fields").dispatchEvent(new Event("input"));
  const card = document.querySelector("#answer div");
  const texts = name => [...card.querySelectorAll(name)].map(each => each.textContent);
  return [texts(".prediction")[0], texts(".rule").join(","), texts(".confidence")[0]];
})"""


@pytest.fixture(scope="module")
def browser():
    absent = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        absent("chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        absent("playwright is not installed; install the `engines` extra")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=offline)


@pytest.fixture
def opened(browser, tmp_path):
    """Open HTML in a page. A script error, a dialog or a request for anything fails the test."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("request", lambda it: it.url.startswith(tmp_path.as_uri()) or faults.append(it.url))

    def open_html(html):
        (tmp_path / "report.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_html
    page.close()
    assert not faults


def shown(prediction):
    if isinstance(prediction, list):
        return f"[{'; '.join(map(shown, prediction))}]"
    if isinstance(prediction, dict):
        return ", ".join(map(shown, prediction.values()))
    return "missing" if prediction is None else value_text(prediction)


def test_the_form_agrees_with_the_evaluator_on_edge_rows(opened):
    for seed in range(int(os.environ.get("RULEC_REPORT_MODELS", 30))):
        features = {"broken_policies": True} if seed % 3 else {"policies": (Hit.FIRST,)}
        model = random_model(random.Random(seed), **features)
        rows = edge_rows(model, limit=150)
        typed = [{name: value_text(it).replace("\n", "↵") for name, it in r.items()} for r in rows]
        replies = opened(report_html(model)).evaluate(TYPE_ROWS, typed)
        for row, (prediction, rule, confidence) in zip(rows, replies, strict=True):
            try:
                answer = decide(model, row)
            except RulecError as error:
                label = f"invalid:{error.input}" if isinstance(error, InvalidRow) else ""
                assert (prediction, rule) == (None, label), (seed, row)
                continue
            whole = shown(answer.prediction)
            assert (prediction, rule) == (whole, answer.rule or ""), (seed, row)
            assert (confidence is None) == (answer.confidence is None)
            if confidence:
                percent = float(confidence.split()[1].rstrip("%"))
                assert math.isclose(percent, 100 * answer.confidence, abs_tol=0.051), (seed, row)


def test_a_reader_types_a_row_and_sees_its_rule(opened):
    page = opened(rulec.parse(GOLF).report())
    page.fill("input[name=outlook]", "sunny")
    page.fill("input[name=humidity]", "75")
    assert page.inner_text("#answer .prediction") == "yes"
    assert page.inner_text("tr.fired th") == "dry"
    assert "humidity <= 75" in page.inner_text(".leaf.fired")
    page.fill("input[name=humidity]", "101")
    assert page.inner_text("#answer .rule") == "invalid:humidity"
    page.fill("input[name=humidity]", "7,5")
    assert "must be a number" in page.inner_text("#answer")


def test_the_table_sorts_and_the_tree_folds(opened):
    page = opened(rulec.parse(GOLF).report())
    page.click("table.rules >> text=Cover")
    labels = page.locator("table.rules tbody th")
    assert labels.all_inner_texts() == ["grey", "damp", "shower", "dry", "storm"]
    page.fill("input[type=search]", "sunny")
    assert labels.all_inner_texts() == ["damp", "dry"]
    assert page.locator(".leaf").count() == 5
    page.click(".node:has-text('sunny')")
    assert page.locator(".leaf").count() == 3


def test_data_gives_the_confusion_matrix_and_the_inputs_that_matter(
    opened, run, examples, tmp_path
):
    (tmp_path / "golf.rules").write_text(GOLF.replace("humidity <= 75 then", "humidity <= 60 then"))
    result = run("report", tmp_path / "golf.rules", examples / "golf.csv")
    page = opened(result.stdout)
    cells = page.locator(".confusion tbody td").all_inner_texts()
    assert cells == ["5", "0", "0", "100.0%", "0", "7", "2", "77.8%"]
    assert "14.3%" in page.inner_text(".figures")
    assert "60 < humidity <= 75" in page.inner_text("#check")
    assert {*page.locator(".ranking th").all_inner_texts()} == {"outlook", "humidity", "windy"}


def test_copy_takes_the_chosen_sql(opened):
    rules = rulec.parse(GOLF)
    page = opened(rules.report())
    page.select_option("#sql select", "mysql")
    page.evaluate("addEventListener('copy', it => copied = it.clipboardData.getData('text/plain'))")
    page.click("#sql button")
    assert page.evaluate("copied") == rules.compile("sql", dialect="mysql", table="my_table")


def test_markup_in_a_model_stays_text(opened):
    markup = "</script><script>alert(1)</script><b id='made'>=1+1"
    rules = rulec.parse(
        f'input `{markup}`: text decision `<i>`: text rule `{markup}`: if `{markup}` = "{markup}"'
        f' then "{markup}" seen "{markup}": 1'
    )
    page = opened(rules.report())
    page.fill("#fields input", markup)
    assert page.inner_text("#answer .prediction") == page.inner_text(".rules .outcome") == markup
    assert page.locator("#made").count() == 0
    assert page.locator("script").count() == 2
    page = opened(rules._repr_html_())
    assert page.inner_text(".outcome") == markup
    assert page.locator("script, #made").count() == 0


def test_five_thousand_rules_show_a_page_at_a_time(opened):
    model = table_of(partition(5000, 7))
    page = opened(report_html(model))
    assert page.locator("table.rules tbody tr").count() == 50
    assert page.locator(".node").count() < 100
    (row,) = edge_rows(model, limit=1)
    for name, value in row.items():
        page.fill(f"input[name={name}]", value_text(value))
    page.click("#answer .rule")
    assert page.inner_text("tr.fired th") == decide(model, row).rule


def test_a_broken_policy_is_reported_in_place_of_sql():
    rules = rulec.parse(
        "input x: number decision d: integer hit unique if x < 2 then 1 if x > 1 then 2"
    )
    html = rules.report()
    assert "Failed" in html
    assert "CASE" not in html
