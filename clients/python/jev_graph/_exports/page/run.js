// A run, gathered from its events. A stage is one thing to look at: the seeds, a round, the last answers or the result.

const stepKey = (branch, step) => JSON.stringify([branch, step.type, step.direction]);

class Run {
  question = "";
  seeds = [];
  branches = new Map();
  visited = { nodes: new Map(), edges: new Map() };
  result = { nodes: new Map(), edges: new Map(), answers: [], reading: null, table: null, doubts: [], spans: [], statement: "" };
  stages = [];
  finished = null;
  pause = null;
  events = [];

  add(event) {
    const last = this.stages.at(-1);
    this.events.push(event);
    if (event.run_paused) this.pause = { ...event.run_paused, steps: (this.pause?.steps ?? []).concat(event.run_paused.steps) };
    if (event.run_resumed || event.run_finished) this.pause = null;
    if (event.run_started) this.question = event.run_started.question;
    if (event.seeds_resolved) {
      this.seeds = event.seeds_resolved.seeds;
      this.stages.push({ kind: "seeds", title: "Start", round: 0 });
    }
    if (event.decision_received) this.#decide(event.decision_received, last);
    if (event.run_resumed) last.steering = event.run_resumed.steering;
    if (event.subgraph_updated) this.#grow(this.visited, event.subgraph_updated);
    if (event.round_finished) {
      last.opened = event.round_finished.branches;
      for (const branch of last.opened) this.branches.set(branch.id, branch);
    }
    if (event.result) {
      this.#grow(this.result, event.result);
      this.result.answers = this.result.answers.concat(event.result.answers);
      const { reading, table, doubts, spans, statement } = event.result;
      this.result.doubts.push(...doubts);
      this.result.spans.push(...spans);
      this.result.statement ||= statement;
      this.result.reading ??= reading;
      if (table) this.result.table = { ...table, rows: (this.result.table?.rows ?? []).concat(table.rows) };
    }
    if (event.run_finished) {
      this.finished = event.run_finished;
      this.stages.push({ kind: "result", title: "Result" });
    }
  }

  #decide(decision, last) {
    if (last.decision?.more) {
      for (const list of ["allow", "expand", "answer", "readings", "doubts", "option", "choices"]) decision[list] = last.decision[list].concat(decision[list]);
      last.decision = decision;
    } else {
      const judging = decision.answer.length ? "Last hop" : "Readings";
      const title = decision.answer_only ? judging : `Round ${decision.round}`;
      this.stages.push({ kind: "decision", title, round: decision.round, decision });
    }
  }

  #grow(graph, { round, nodes, edges }) {
    for (const { node, depth, score } of nodes) graph.nodes.set(node.id, { ...node, depth, score, round });
    for (const edge of edges) graph.edges.set(edge.id, { ...edge, round });
  }

  // As the first pause offers them, which gives each its number.
  get readings() {
    return this.stages.find((stage) => stage.decision)?.decision.readings ?? [];
  }

  // With those that later rounds added at the end.
  get allReadings() {
    return this.stages.findLast((stage) => stage.decision?.readings.length)?.decision.readings ?? [];
  }

  node(id) {
    return this.result.nodes.get(id) ?? this.visited.nodes.get(id);
  }

  name(id) {
    return clipped(this.node(id)?.name || id);
  }

  // A branch as its seed and steps.
  route(id) {
    const branch = this.branches.get(id);
    if (branch) return [...this.route(branch.parent), ...stepParts(branch.step)];
    return [this.seeds[id] ? this.name(this.seeds[id].node_id) : `Branch ${id}`];
  }

  graphAt(stage) {
    const { nodes, edges } = stage.kind === "result" ? this.result : this.visited;
    const known = (records) => [...records.values()].filter((record) => !(record.round > stage.round));
    return { nodes: known(nodes), edges: known(edges) };
  }
}

// Whether a node's score let it be expanded. Undefined where a person chose the nodes.
function passes({ decision, steering }, score) {
  if (steering?.verb === "VERB_EDIT") return undefined;
  const { expand_threshold, ambiguous_low, ambiguous_high } = decision.thresholds;
  return score >= expand_threshold && !(ambiguous_low < score && score < ambiguous_high);
}
