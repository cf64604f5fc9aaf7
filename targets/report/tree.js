// A decision's tree. A branch is drawn only once it is unfolded.

const FIRST_NODES = 16;
const MORE_NODES = 200;
const SIBLINGS = 25;

class Tree {
  constructor(element, { nodes, unit }, table) {
    Object.assign(this, { unit, table });
    this.nodes = nodes.map(([parent, test, rule, parts]) => ({ parent, test, rule, parts, children: [] }));
    this.leaves = new Map(this.nodes.map((node) => [node.rule, node]));
    for (const node of this.nodes.slice(1)) this.nodes[node.parent].children.push(node);
    this.path = new Set();
    this.canvas = element.querySelector(".scroll");
    element.querySelector(".unfold").onclick = () => this.unfold(MORE_NODES);
    element.querySelector(".fold").onclick = () => this.start();
    this.start();
    this.unfold(FIRST_NODES);
  }

  start() {
    for (const node of this.nodes) node.box = node.list = null;
    this.canvas.replaceChildren(make("ul", "root", this.draw(this.nodes[0])));
    this.toggle(this.nodes[0]);
  }

  // Open branches, those nearest the root first, until about `room` more nodes show.
  unfold(room) {
    const queue = [this.nodes[0]];
    for (const node of queue) {
      if (room > 0 && node.children.length && !node.list) {
        this.toggle(node);
        room -= Math.min(node.children.length, SIBLINGS);
      }
      if (node.list) queue.push(...node.children.filter((child) => child.box?.isConnected));
    }
  }

  toggle(node) {
    if (node.list) {
      node.list.remove();
      node.list = null;
    } else {
      node.list = make("ul");
      node.box.after(node.list);
      this.drawChildren(node, 0);
    }
    node.box.ariaExpanded = Boolean(node.list);
  }

  drawChildren(node, from) {
    node.list.append(...node.children.slice(from, from + SIBLINGS).map((it) => this.draw(it)));
    const left = node.children.length - from - SIBLINGS;
    if (left <= 0) return;
    const more = make("li", "", make("button", "node", `${amount(left)} more…`));
    more.onclick = () => {
      more.remove();
      this.drawChildren(node, from + SIBLINGS);
    };
    node.list.append(more);
  }

  draw(node) {
    const total = node.parts.reduce((sum, [, count]) => sum + count, 0);
    const isLeaf = node.rule !== null;
    node.list = null;
    node.box = make("button", isLeaf ? "node leaf" : "node", make("span", "test", node.test));
    node.box.classList.toggle("fired", this.path.has(node));
    if (isLeaf) node.box.append(...this.table.outcomeOf(node.rule));
    else node.box.ariaExpanded = false;
    if (!isLeaf || this.unit === "row") {
      const bar = make("span", "mix");
      for (const [shade, count] of node.parts) {
        bar.appendChild(make("i", "shade" + shade)).style.width = (100 * count) / total + "%";
      }
      const units = `${amount(total)} ${this.unit}${total === 1 ? "" : "s"}`;
      node.box.append(make("small", "", bar, units));
    }
    node.box.onclick = () => (isLeaf ? this.table.reveal(node.rule) : this.toggle(node));
    return make("li", "", node.box);
  }

  mark(indices) {
    for (const node of this.path) node.box?.classList.remove("fired");
    this.path = new Set();
    for (const index of indices) {
      for (let node = this.leaves.get(index); node; node = this.nodes[node.parent]) this.path.add(node);
    }
    for (const node of this.path) node.box?.classList.add("fired");
  }
}
