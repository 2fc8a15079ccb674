// Shows a run's answer, and beside it the stage that the reader chose, or else the latest.

const ENDINGS = {
  STOP_REASON_INTERRUPTED: "It was stopped early",
  STOP_REASON_DEADLINE: "Time ran out",
  STOP_REASON_BUDGET_EXHAUSTED: "It reached its limit",
};

function summary({ finished: { stop_reason, stats } }) {
  const effort = `${counted(stats.rounds, "round")} and ${stats.elapsed_ms.toFixed(0)} ms`;
  return `${ENDINGS[stop_reason] ?? "Finished"} after ${effort}.`;
}

class Page {
  #drawing = new Drawing((id) => this.#select(id));
  #run = new Run();
  #chosen = null;
  #selected = null;
  #extras;

  // `extras` are what only the live page can offer: `change`, `choose`, `readings`, `teaching`, `saving` and `relations`.
  constructor(extras = {}) {
    this.#extras = extras;
    document.addEventListener("keydown", (event) => {
      if (event.target.matches("input") || event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key === "Escape") this.#close();
      const next = this.#run.stages[this.#run.stages.indexOf(this.#stage) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
      if (next) this.#choose(next);
    });
  }

  get #stage() {
    return this.#chosen ?? this.#run.stages.at(-1);
  }

  // `status` tells of a run that has not finished. `problem` is why it never will. Only what is new is built, which
  // keeps the focus where it is.
  show(run, status = "", problem = "") {
    const fresh = run !== this.#run;
    if (fresh) {
      if (byId("lead").parentElement.contains(document.activeElement)) byId("lead").focus();
      [this.#run, this.#chosen] = [run, null];
      for (const id of ["stages", "answer"]) refill(byId(id));
      refill(byId("question"), run.question);
    }
    document.title = run.question ? `${visible(clipped(run.question))} · jev-graph` : "jev-graph";
    refill(byId("problem"), problem && html("p", {}, problem));
    refill(byId("summary"), run.finished && summary(run));
    if (run.finished && !byId("answer").firstChild) {
      const { change } = this.#extras;
      refill(byId("question"), markedQuestion(run, change && ((span, button) => change(run, span, button))));
      refill(byId("answer"), answerPanel(run, (answer, button) => this.#trace(answer, button), this.#extras));
    }
    byId("answer").hidden = !run.finished;
    byId("status").className = run.finished ? "spoken" : "";
    refill(byId("status"), run.finished ? byId("outcome").innerText.replace(/\s+/g, " ") : status);
    const added = run.stages.slice(byId("stages").children.length);
    byId("stages").append(...added.map((stage) => html("button", { click: () => this.#choose(stage) }, stage.title)));
    byId("canvas").hidden = !run.stages.length;
    if (fresh || !this.#chosen || run.finished) this.#choose(this.#chosen);
  }

  #choose(chosen) {
    this.#chosen = chosen;
    const [run, stage] = [this.#run, this.#stage];
    run.stages.forEach((each, number) => byId("stages").children[number].setAttribute("aria-current", each === stage));
    const panels = { seeds: () => seedsPanel(run), decision: () => decisionPanel(run, stage), result: () => [] };
    refill(byId("panel"), stage && panels[stage.kind]());
    this.#select(null);
    if (stage) this.#drawing.show(run, stage);
    else this.#drawing.clear();
  }

  #close() {
    const id = this.#selected;
    this.#select(null);
    this.#drawing.focus(id);
  }

  #select(id) {
    this.#selected = id;
    const edges = id === null ? [] : this.#run.graphAt(this.#stage).edges.filter((edge) => edge.src === id || edge.dst === id);
    const near = id === null ? [] : [id, ...edges.flatMap((edge) => [edge.src, edge.dst])];
    this.#drawing.light(new Set(near), new Set(edges.map((edge) => edge.id)), id);
    document.querySelector('[aria-pressed="true"]')?.setAttribute("aria-pressed", false);
    refill(byId("details"), id !== null && detailsPanel(this.#run, id, edges, () => this.#close(), this.#extras.relations));
    byId("details").hidden = id === null;
    byId("aside").hidden = id === null && !byId("panel").firstChild;
    if (id !== null) byId("details").focus();
  }

  #trace({ node_id, paths }, button) {
    const again = button.getAttribute("aria-pressed") === "true";
    if (this.#stage.kind === "result") this.#select(null);
    else this.#choose(null);
    if (again) return;
    button.setAttribute("aria-pressed", true);
    const all = (list) => new Set(paths.flatMap((path) => path[list]));
    this.#drawing.light(all("node_ids"), all("edge_ids"), node_id);
  }
}
