// Ties the form, the tables and the trees together. A model's text only ever becomes text nodes.

function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function amount(count) {
  return count.toLocaleString("en", { maximumFractionDigits: 2 });
}

const model = JSON.parse(document.getElementById("model").textContent);
const evaluator = new Evaluator(model);
const fields = [...document.querySelectorAll("#fields input")];
// The page has the final decision first, and the evaluator has it last.
const views = [...document.querySelectorAll(".decision")].map((element, at) => {
  const table = new RuleTable(element);
  return { table, tree: new Tree(document.querySelectorAll(".tree")[at], model.trees[at], table) };
}).reverse();

// A field cannot hold a line break, so its suggestions show one as a sign.
function typed(field) {
  return field.value.replaceAll("↵", "\n").replaceAll("␍", "\r");
}

function answerCard(decision, answer, table) {
  const values = (outcome) => outcome.map(([value, text]) => (value === null ? "missing" : text));
  const outcomes = answer.outcomes.map((outcome) => values(outcome).join(", ")).join("; ");
  const prediction = answer.list ? `[${outcomes}]` : outcomes || decision.types.map(() => "missing").join(", ");
  const card = make("div", "", make("small", "", decision.name), make("p", "prediction", prediction));
  if (answer.confidence !== null) {
    card.append(make("p", "confidence", `Confidence ${(100 * answer.confidence).toFixed(1)}%`));
  }
  if (answer.voters) card.append(make("p", "note", `By a vote of ${amount(answer.voters)}, led by`));
  if (!answer.hits.length) card.append(make("p", "note", "No rule holds."));
  for (const index of answer.hits) {
    const link = make("button", "rule", decision.rules[index].label);
    link.onclick = () => table.reveal(index);
    const conditions = table.conditionsOf(index).map((text) => make("li", "", text));
    card.append(make("p", "", "Rule ", link), make("ul", "", ...conditions));
  }
  return card;
}

function answerForm() {
  const output = document.getElementById("answer");
  let answers = [];
  try {
    answers = evaluator.decide(fields.map(typed));
    const cards = answers.map((it, at) => answerCard(model.decisions[at], it, views[at].table));
    output.replaceChildren(...cards.reverse());
  } catch (error) {
    if (!(error instanceof NoAnswer)) throw error;
    const card = make("div", "", make("p", "refusal", "No answer"), make("p", "", error.message));
    if (error.rule) card.append(make("code", "rule", error.rule));
    output.replaceChildren(card);
  }
  views.forEach(({ table, tree }, at) => {
    table.mark(answers[at]?.hits ?? []);
    tree.mark(answers[at]?.hits ?? []);
  });
}

document.getElementById("fields").oninput = answerForm;
answerForm();

const dialects = document.querySelector("#sql select");
const statements = [...document.querySelectorAll("#sql pre")];
const copy = document.querySelector("#sql button");
dialects.onchange = () => {
  statements.forEach((each, at) => (each.hidden = at !== dialects.selectedIndex));
  copy.textContent = "Copy";
};
copy.onclick = () => {
  // navigator.clipboard is absent from a page that is served without TLS.
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", statements[dialects.selectedIndex].textContent);
    event.preventDefault();
    copy.textContent = "Copied";
  };
  document.execCommand("copy");
  document.oncopy = null;
};
