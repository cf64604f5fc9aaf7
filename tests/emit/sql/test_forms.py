import re

import jinja2
import pytest

from rulec.emit.sql import emit_sql
from rulec.errors import RulecError
from rulec.read.rule_text import parse_rules
from tests.engines import on

MODEL = parse_rules("""input age: integer decision verdict: text
    rule minor: if age < 18 then "{{ no }}" seen "{{ no }}": 3, "yes": 1
    if age < 65 then "yes"
    otherwise "{{ no }}" """)
OFFER = parse_rules("""input age: integer decision offer: (rate: number, months: integer)
    if age < 18 then 3.5, 60""")


def many_rules(count):
    rules = "".join(f'rule band{at}: if age <= {at} then "{at % 2}"\n' for at in range(count))
    return parse_rules(f"input age: integer decision d: text {rules}")


def test_a_small_model_has_one_when_for_each_rule():
    assert emit_sql(MODEL, dialect="postgres") == (
        "CASE\n"
        "  WHEN \"age\" < 18 THEN '{{ no }}' /* minor */\n"
        "  WHEN \"age\" < 65 THEN 'yes'\n"
        "  ELSE '{{ no }}'\n"
        "END\n"
    )


def test_a_bare_expression_for_any_column(engine):
    wanted = [(MODEL, None), (MODEL, "rule"), (MODEL, "p_yes"), (OFFER, None)]
    expressions = (emit_sql(model, dialect=engine.name, column=name) for model, name in wanted)
    columns = ", ".join(f"{sql} AS c{at}" for at, sql in enumerate(expressions))
    [row] = engine.rows(f"SELECT {columns} FROM {engine.table('age INT', 9)}")
    assert list(row.values()) == ["{{ no }}", "minor", 0.25, '{"rate":3.5,"months":60}']


@pytest.mark.parametrize("model", [MODEL, many_rules(40)], ids=["small", "large"])
def test_a_view_of_a_table_in_a_schema(engine, model):
    schema = {"postgres": "public", "mysql": engine.url.rpartition("/")[2]}.get(engine.name)
    schema = schema or ("main" if engine.name in ("sqlite", "duckdb") else "default")
    table, view = engine.table("years INT, note INT", "9, 1"), engine.new_name()
    how = {"table": f"{schema}.{table}", "view": f"{schema}.{view}", "columns": {"age": "years"}}
    engine.execute(emit_sql(model, dialect=engine.name, prefix="m_", proba=True, **how))
    [row] = engine.rows(f"SELECT * FROM {view}")
    assert list(row)[:5] == ["years", "note", "m_prediction", "m_confidence", "m_rule"]
    assert len(row) == 7
    assert row["m_rule"] == ("minor" if model is MODEL else "band9")


@on("mysql")
def test_a_view_keeps_awkward_text_chains_and_votes(engine):
    model = parse_rules(r"""input x: text decision a: text if x = "á\\" then "🙂"
        decision b: text if a = "🙂" and x != "b" then "it's" otherwise "no" """)
    table, view = engine.table("x TEXT", r"'á\\'", r"'a\\'"), engine.new_name()
    engine.execute(emit_sql(model, dialect=engine.name, table=table, view=view))
    assert [row["prediction"] for row in engine.rows(f"SELECT * FROM {view}")] == ["it's", "no"]


@pytest.mark.parametrize("table", ["people", "shop.people"])
def test_a_dbt_model_renders_to_the_select(table):
    def relation(*parts):
        return ".".join(f'"{part}"' for part in parts)

    template = jinja2.Template(emit_sql(MODEL, table=table, form="dbt"), keep_trailing_newline=True)
    chosen = {"source" if "." in table else "ref": relation}
    assert template.render(chosen) == emit_sql(MODEL, table=table)


def test_a_tables_name_stays_a_name():
    select = emit_sql(MODEL, table='"a.b".x"; DROP TABLE y')
    assert 'FROM "a.b"."x""; DROP TABLE y"\n' in select


@on("clickhouse")
def test_a_long_select_raises_clickhouses_limits_itself(engine):
    select = emit_sql(many_rules(6000), dialect="clickhouse", table=engine.table("age INT", 4321))
    assert len(select) > 262_144
    assert engine.rows(select)[0]["rule"] == "band4321"


@on("postgres")
def test_postgresql_finds_no_long_expression_dear_enough_to_compile(engine):
    table = engine.table("age INT", 1)

    def cost(rules):
        expression = emit_sql(many_rules(rules), dialect="postgres")
        [[line], *_] = map(dict.values, engine.rows(f"EXPLAIN SELECT {expression} FROM {table}"))
        return float(re.search(r"\.\.([\d.]+)", line)[1])

    assert cost(2000) < cost(20)


def test_a_long_expression_names_the_limits_to_raise(notices):
    emit_sql(many_rules(5000), dialect="clickhouse")
    assert "SET max_query_size" in notices.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "postgress"}, "did you mean 'postgres'"),
        ({"form": "veiw", "table": "t"}, "did you mean 'view'"),
        ({"form": "view"}, "needs a table"),
        ({"proba": True}, "add --table"),
        ({"table": "t", "column": "rule"}, "--form expression"),
        ({"column": "p_maybe"}, "no column 'p_maybe'"),
        ({"columns": {"agee": "years"}}, "did you mean 'age'"),
        ({"columns": {"age": "${x}"}, "dialect": "spark"}, "cannot name"),
        ({"db": "sqlite://", "dialect": "duckdb"}, "not the dialect asked for"),
    ],
)
def test_options_that_make_no_sense(options, message):
    with pytest.raises(RulecError, match=message):
        emit_sql(MODEL, **options)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("input a: number input A: number decision d: number if a > 1 and A > 1 then 1", "same"),
        (r'input a: text decision d: number if a = "\u0000" then 1', "NUL"),
        (f"decision d: integer hit collect sum if true then {2**62} if true then {2**62}", "64"),
        (
            "input d0: number "
            + "".join(f"decision d{n + 1}: number if d{n} > 0 then 1\n" for n in range(20)),
            "DuckDB's limit",
        ),
    ],
)
def test_what_an_engine_cannot_keep_is_refused(rules, message):
    with pytest.raises(RulecError, match=message):
        emit_sql(parse_rules(rules))
