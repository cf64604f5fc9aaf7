// A decision's table: sorting, finding and paging. Only one page of rows is ever laid out.

class RuleTable {
  constructor(element) {
    this.element = element;
    this.body = element.querySelector("tbody");
    this.rows = [...this.body.rows];
    this.search = element.querySelector("input");
    this.headers = [...element.querySelectorAll("thead th")];
    this.sorted = this.found = this.rows;
    this.marked = [];
    this.headers.forEach((header, column) => {
      header.replaceChildren(make("button", "", header.textContent));
      header.onclick = () => this.sortBy(column);
    });
    this.search.oninput = () => this.find();
    element.querySelector(".earlier").onclick = () => this.show(this.start - PAGE);
    element.querySelector(".later").onclick = () => this.show(this.start + PAGE);
    this.show(0);
  }

  sortBy(column) {
    const header = this.headers[column];
    const numeric = header.classList.contains("number");
    const descending = header.ariaSort ? header.ariaSort === "ascending" : numeric;
    for (const each of this.headers) each.ariaSort = null;
    header.ariaSort = descending ? "descending" : "ascending";
    const collator = new Intl.Collator(undefined, { numeric: true });
    const compare = numeric || column === 0 ? (one, other) => one - other : collator.compare;
    const keyOf = ({ dataset, textContent }) => (numeric ? Number(dataset.value) : textContent);
    const keyed = this.rows.map((row, at) => [column === 0 ? at : keyOf(row.cells[column]), row]);
    keyed.sort(([one], [other]) => (descending ? compare(other, one) : compare(one, other)));
    this.sorted = keyed.map(([, row]) => row);
    this.find();
  }

  find() {
    const wanted = this.search.value.trim().toLowerCase();
    this.found = this.sorted.filter((row) => row.textContent.toLowerCase().includes(wanted));
    this.show(0);
  }

  show(start) {
    this.start = start;
    const page = this.found.slice(start, start + PAGE);
    for (const row of page) row.hidden = false;
    this.body.replaceChildren(...page);
    this.element.querySelector(".scroll").scrollTop = 0;
    const all = this.found.length;
    const range = `${amount(start + 1)} to ${amount(start + page.length)} of ${amount(all)}`;
    this.element.querySelector(".count").textContent = all ? range : "No rule matches";
    const [earlier, later] = this.element.querySelectorAll(".tools button");
    earlier.hidden = later.hidden = all <= PAGE;
    earlier.disabled = start === 0;
    later.disabled = start + PAGE >= all;
  }

  mark(indices) {
    for (const row of this.marked) row.classList.remove("fired");
    this.marked = indices.map((index) => this.rows[index]);
    for (const row of this.marked) row.classList.add("fired");
  }

  reveal(index) {
    this.search.value = "";
    this.found = this.sorted;
    const at = this.found.indexOf(this.rows[index]);
    this.show(at - (at % PAGE));
    this.rows[index].scrollIntoView({ block: "center" });
  }

  conditionsOf(index) {
    const cells = [...this.rows[index].cells].map((cell, at) => [cell, this.headers[at]]).slice(1);
    return cells
      .filter(([cell, header]) => !header.className && !cell.classList.contains("any"))
      .flatMap(([cell, header]) => cell.classList.contains("tests")
        ? [...cell.children].map((test) => test.textContent)
        : [header.textContent + ": " + cell.textContent]);
  }

  outcomeOf(index) {
    return [...this.rows[index].querySelectorAll(".outcome")].map((it) => it.cloneNode(true));
  }
}
