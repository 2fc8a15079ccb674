// Draws one stage of a run.

// A walk may visit 100,000 nodes, and a result may have any number of edges. Its nodes can always all be drawn.
const MOST_VISITED_DRAWN = 300;
const MOST_EDGES_DRAWN = 6000;
const CROWD = 60;
// Around paths that would be too small to read: the most other nodes, and the gain in scale that is worth leaving any out.
const MOST_AROUND_PATHS = 40;
const WORTH_TRIMMING = 1.15;
const LEGEND = {
  seed: "start",
  answer: "answer",
  "on-path": "on a path to an answer",
  new: "reached in this round",
  pruned: "pruned",
  dropped: "left out of the result",
};

// For each kind of mark in the legend, the ids of the nodes that have it.
function nodeMarks(run, stage, nodes, paths) {
  const ids = (test) => nodes.filter(test).map((node) => node.id);
  const judged = stage.decision?.expand ?? [];
  // A node may fail in one branch and pass in another.
  const passed = new Set(judged.filter(({ score }) => passes(stage, score) !== false).map((each) => each.node_id));
  const marks = {
    seed: run.seeds.map((seed) => seed.node_id),
    answer: stage.kind === "result" ? run.result.answers.map((answer) => answer.node_id) : [],
    "on-path": paths.flatMap((path) => path.node_ids),
    new: ids((node) => stage.decision && !stage.decision.answer_only && node.round === stage.round),
    pruned: judged.map((each) => each.node_id).filter((id) => !passed.has(id)),
    dropped: ids((node) => run.finished && !run.result.nodes.has(node.id)),
  };
  return Object.entries(marks).map(([mark, marked]) => [mark, new Set(marked)]);
}

// The result's nodes and the best of the others, which each depth has an equal share of.
function drawnNodes(run, nodes) {
  if (nodes.length <= MOST_VISITED_DRAWN) return nodes;
  const taken = new Map();
  const ranked = nodes.filter((node) => !run.result.nodes.has(node.id)).sort((a, b) => b.score - a.score).map((node) => {
    taken.set(node.depth, (taken.get(node.depth) ?? 0) + 1);
    return { node, rank: taken.get(node.depth) };
  });
  const kept = nodes.filter((node) => run.result.nodes.has(node.id));
  const others = ranked.sort((a, b) => a.rank - b.rank).slice(0, Math.max(MOST_VISITED_DRAWN - kept.length, 0));
  return kept.concat(others.map(({ node }) => node));
}

// These nodes, laid out with the edges among them. Those of `proofs` come first.
function arranged(nodes, allEdges, proofs, room) {
  const ids = new Set(nodes.map((node) => node.id));
  const edges = allEdges
    .filter((edge) => ids.has(edge.src) && ids.has(edge.dst))
    .sort((a, b) => proofs.has(b.id) - proofs.has(a.id))
    .slice(0, MOST_EDGES_DRAWN);
  return { nodes, edges, layout: layOut(nodes, edges, room) };
}

// The paths, with as many of the best other nodes as leave them readable. Null if the whole will do as well.
function trimmed(whole, paths, arrange) {
  if (whole.layout.scale >= READABLE || NARROW.matches || !paths.some((path) => path.steps.length)) return null;
  const onPath = new Set(paths.flatMap((path) => path.node_ids));
  const kept = whole.nodes.filter((node) => onPath.has(node.id));
  const others = whole.nodes.filter((node) => !onPath.has(node.id)).sort((a, b) => a.depth - b.depth || b.score - a.score);
  if (!kept.length) return null;
  let best = arrange(kept);
  if (best.layout.scale < Math.min(READABLE, WORTH_TRIMMING * whole.layout.scale)) return null;
  for (const node of others.slice(0, MOST_AROUND_PATHS)) {
    const wider = arrange([...best.nodes, node]);
    if (wider.layout.scale >= READABLE && wider.edges.length > best.edges.length) best = wider;
  }
  return best;
}

class Drawing {
  #viewport = new Viewport();
  #onSelect;
  #parts = [];

  // `onSelect` gets a node's id, or null for a click on the background.
  constructor(onSelect) {
    this.#onSelect = onSelect;
    byId("drawing").addEventListener("click", (event) => {
      if (!this.#viewport.dragged && !event.target.closest(".node")) onSelect(null);
    });
  }

  clear() {
    this.#parts = [];
    refill(byId("scene"));
    refill(byId("legend"));
  }

  // With `everything`, no node is left out to keep the paths readable.
  show(run, stage, everything = false) {
    const all = run.graphAt(stage);
    const focused = this.#parts.find(({ element }) => element === document.activeElement)?.node.id;
    this.clear();
    if (!all.nodes.length) return;
    const paths = stage.kind === "result" ? run.result.answers.flatMap((answer) => answer.paths) : [];
    const proofs = new Set(paths.flatMap((path) => path.edge_ids));
    const arrange = (some) => arranged(some, all.edges, proofs, this.#viewport.canvas);
    const whole = arrange(drawnNodes(run, all.nodes));
    const part = !everything && trimmed(whole, paths, arrange);
    const { nodes, edges, layout } = part || whole;
    const showAll = () => {
      this.#onSelect(null);
      this.show(run, stage, true);
      byId("fit").focus();
    };
    const marks = nodeMarks(run, stage, nodes, paths);
    const left = [all.nodes.length - nodes.length, all.edges.length - edges.length];
    refill(
      byId("legend"),
      marks.filter(([, marked]) => marked.size).map(([mark]) => html("span", { class: `key ${mark}` }, LEGEND[mark])),
      left.some(Boolean) && html("b", {}, `Not drawn: ${counted(left[0], "node")} and ${counted(left[1], "edge")}.`),
      part && html("button", { click: showAll }, "Show all"),
    );
    const wires = layout.wire(edges, layout);
    const names = placeNames(wires, layout);
    byId("scene").setAttribute("class", edges.length > CROWD ? "crowded" : "");
    refill(
      byId("scene"),
      layout.bands.map((band) => this.#band(band)),
      wires.reverse().map((each) => this.#edge(each, proofs.has(each.edge.id))),
      names.map((name) => this.#relation(name, name.edges.some((edge) => proofs.has(edge.id)))),
      [...layout.boxes.values()].map((box) => this.#node(box, marks)),
    );
    this.#viewport.fit();
    this.#nodes[0].element.setAttribute("tabindex", 0);
    this.focus(focused);
  }

  get #nodes() {
    return this.#parts.filter(({ node }) => node);
  }

  // The drawing is one stop for the Tab key.
  focus(id) {
    const wanted = this.#nodes.find(({ node }) => node.id === id);
    if (!wanted) return;
    for (const part of this.#nodes) part.element.setAttribute("tabindex", part === wanted ? 0 : -1);
    wanted.element.focus({ preventScroll: true });
  }

  #press(event, id) {
    const nodes = this.#nodes;
    const next = nodes[nodes.findIndex(({ node }) => node.id === id) + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
    if (next) this.focus(next.node.id);
    else if (["Enter", " "].includes(event.key)) this.#onSelect(id);
    else return;
    event.preventDefault();
  }

  // Dims all but these nodes and edges. With no nodes, dims nothing.
  light(nodeIds, edgeIds, selected) {
    byId("scene").classList.toggle("focused", nodeIds.size > 0);
    for (const { element, node, edges } of this.#parts) {
      element.classList.toggle("lit", node ? nodeIds.has(node.id) : edges.some((edge) => edgeIds.has(edge.id)));
      element.classList.toggle("selected", Boolean(node) && node.id === selected);
    }
  }

  #part(element, shows) {
    this.#parts.push({ element, ...shows });
    return element;
  }

  #band({ depth, frame, title }) {
    return svg("g", { class: "band" }, svg("rect", { ...frame, rx: 10 }), svg("text", title, `Depth ${depth}`));
  }

  #edge({ edge, forward, d }, proves) {
    const arrow = { [forward ? "marker-end" : "marker-start"]: proves ? "url(#proof-arrow)" : "url(#arrow)" };
    const path = svg("path", { class: proves ? "edge on-path" : "edge", d, ...arrow }, svg("title", {}, edge.type));
    return this.#part(path, { edges: [edge] });
  }

  #relation({ text, x, y, edges }, proves) {
    return this.#part(svg("text", { class: proves ? "relation on-path" : "relation", x, y }, text), { edges });
  }

  #node({ node, label, width, x, y }, marks) {
    const kinds = marks.filter(([, marked]) => marked.has(node.id)).map(([mark]) => mark);
    const group = svg(
      "g",
      {
        class: ["node", ...kinds].join(" "),
        transform: `translate(${x} ${y})`,
        role: "button",
        tabindex: -1,
        click: () => this.#onSelect(node.id),
        keydown: (event) => this.#press(event, node.id),
      },
      svg("title", {}, node.name || node.id),
      svg("rect", { y: -NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 7 }),
      svg("text", { x: NODE_PADDING }, label),
    );
    return this.#part(group, { node });
  }
}
