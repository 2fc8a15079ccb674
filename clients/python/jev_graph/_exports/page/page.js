// Shows a run at the stage that the reader chose, or else at its latest.

const MOST_CUTS_SHOWN = 3;

function notices(run) {
  if (!run.finished) return [];
  const { truncated, cuts, stats, warnings } = run.finished;
  const listed = cuts.slice(0, MOST_CUTS_SHOWN).map((cut) => `${cut.detail} (${cut.limit})`);
  if (cuts.length > listed.length) listed.push(`and ${counted(cuts.length - listed.length, "more cut")}`);
  return [
    truncated && ["Truncated", `${listed.join("; ") || "a limit left something out"}.`],
    stats.degraded_decisions && ["Degraded", `a fallback made ${counted(stats.degraded_decisions, "decision")}.`],
    ...warnings.map((warning) => ["Warning", warning]),
  ].filter(Boolean);
}

function summary({ finished: { stop_reason, stats }, result }) {
  return [
    `Stopped: ${enumWords(stop_reason, "STOP_REASON_")}`,
    counted(stats.rounds, "round"),
    `${counted(result.nodes.size, "node")} and ${counted(result.edges.size, "edge")}`,
    stats.visited_nodes > result.nodes.size && `${counted(stats.visited_nodes, "node")} visited`,
    `${stats.elapsed_ms.toFixed(0)} ms`,
    stats.decider && `decider ${stats.decider}`,
  ].filter(Boolean).join(" · ");
}

class Page {
  #drawing = new Drawing((id) => this.#select(id));
  #run = new Run();
  #chosen = null;

  constructor() {
    document.addEventListener("keydown", (event) => {
      if (event.target.matches("input") || event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key === "Escape") this.#select(null);
      const next = this.#run.stages[this.#run.stages.indexOf(this.#stage) + { ArrowLeft: -1, ArrowRight: 1 }[event.key]];
      if (next) this.#choose(next);
    });
  }

  get #stage() {
    return this.#chosen ?? this.#run.stages.at(-1);
  }

  // `status` stands in for the summary of a run that has not finished. `error` is why it never will.
  show(run, status = "", error = "") {
    if (run !== this.#run) [this.#run, this.#chosen] = [run, null];
    document.title = run.question ? `${visible(clipped(run.question))} · jev-graph` : "jev-graph";
    refill(byId("question"), run.question);
    refill(byId("status"), run.finished ? summary(run) : status);
    refill(
      byId("notices"),
      error && html("p", { class: "error" }, error),
      notices(run).map(([kind, text]) => html("p", {}, html("b", {}, `${kind}: `), text)),
    );
    refill(byId("stages"), run.stages.map((stage) => html("button", { click: () => this.#choose(stage) }, stage.title)));
    this.#choose(this.#chosen);
  }

  #choose(chosen) {
    this.#chosen = chosen;
    const [run, stage] = [this.#run, this.#stage];
    run.stages.forEach((each, number) => byId("stages").children[number].setAttribute("aria-current", each === stage));
    const panels = {
      seeds: () => seedsPanel(run),
      decision: () => decisionPanel(run, stage),
      result: () => answersPanel(run, (answer, button) => this.#trace(answer, button)),
    };
    refill(byId("panel"), stage && panels[stage.kind]());
    if (stage) this.#drawing.show(run, stage);
    else this.#drawing.clear();
    this.#select(null);
  }

  #select(id) {
    const edges = id === null ? [] : this.#run.graphAt(this.#stage).edges.filter((edge) => edge.src === id || edge.dst === id);
    const near = id === null ? [] : [id, ...edges.flatMap((edge) => [edge.src, edge.dst])];
    this.#drawing.light(new Set(near), new Set(edges.map((edge) => edge.id)), id);
    document.querySelector('[aria-pressed="true"]')?.setAttribute("aria-pressed", false);
    refill(byId("details"), id !== null && detailsPanel(this.#run, id, edges, () => this.#select(null)));
    byId("details").hidden = id === null;
    if (id !== null) byId("details").parentElement.scrollTop = 0;
  }

  #trace({ node_id, paths }, button) {
    const again = button.getAttribute("aria-pressed") === "true";
    this.#select(null);
    if (again) return;
    button.setAttribute("aria-pressed", true);
    const all = (list) => new Set(paths.flatMap((path) => path[list]));
    this.#drawing.light(all("node_ids"), all("edge_ids"), node_id);
  }
}
