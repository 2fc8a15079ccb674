// The panels of the seeds and of a decision: each score, and what came of it.

const ACTIONS = { ACTION_CONTINUE: "continue", ACTION_STOP: "stop", ACTION_LAST_HOP: "one last hop" };
const STEERING = {
  VERB_EDIT: "A person chose the steps of this round.",
  VERB_STOP: "The run was stopped at this pause.",
  VERB_READ: "A person chose the reading.",
};

// A row has a `score`, a function that gives its `words`, and perhaps a `verdict` and a `note`.
function scoreList(title, rule, rows) {
  const item = ({ score, words, verdict = "", note }) => {
    const bar = html("span", { class: "bar" });
    bar.style.width = `${100 * score}%`;
    return html(
      "li",
      { class: verdict },
      html("span", {}, words(), note && faint(note)),
      html("span", { class: "score" }, score.toFixed(2), html("span", { class: "verdict" }, verdict)),
      bar,
    );
  };
  rows.sort((a, b) => (b.verdict === "followed") - (a.verdict === "followed") || b.score - a.score);
  return rows.length ? [title && html("h3", {}, title), rule && faint(rule), pagedList("scores", rows, item)] : [];
}

function seedsPanel(run) {
  const rows = run.seeds.map(({ node_id, score, mention, match }) => ({
    score,
    words: () => run.name(node_id),
    note: mention ? `${enumWords(match, "MATCH_KIND_")} match for “${clipped(mention)}”` : enumWords(match, "MATCH_KIND_"),
  }));
  return [html("h2", {}, `Started from ${counted(rows.length, "node")}`), ...scoreList("", "", rows)];
}

function stepRows(run, { decision, opened }) {
  const branches = new Map((opened ?? []).map((branch) => [stepKey(branch.parent, branch.step), branch]));
  // A person, or a decider of the user's own, may follow a step that has no score.
  const steps = new Map([...branches].map(([key, { parent, step, score }]) => [key, { branch: parent, step, score }]));
  for (const scored of decision.allow) steps.set(stepKey(scored.branch, scored.step), scored);
  return [...steps].map(([key, { branch, step, score }]) => {
    const followed = branches.get(key);
    return {
      score,
      words: () => [...run.route(branch), ...stepParts(step)],
      verdict: followed ? "followed" : opened ? "pruned" : "",
      note: followed && `reached ${counted(followed.node_count, "node")}${followed.truncated ? ", capped" : ""}`,
    };
  });
}

// What the decider was asked of the question's words.
function doubtLists({ doubts, option, choices }) {
  const scores = new Map(option.map(({ id, score }) => [id, score]));
  const row = ({ id, text }) => ({ score: scores.get(id) ?? 0, words: () => text, verdict: choices.includes(id) ? "picked" : "" });
  return doubts.flatMap(({ text, options }) => scoreList(`“${clipped(text)}”`, "", options.map(row)));
}

function decisionPanel(run, stage) {
  const { decision, steering } = stage;
  const limits = decision.thresholds;
  const nodes = decision.expand.map(({ node_id, score }) => ({
    score,
    words: () => run.name(node_id),
    verdict: { true: "passed", false: "pruned" }[passes(stage, score)],
  }));
  const answers = decision.answer.map(({ branch, property, on_edge, score }) => ({
    score,
    words: () => run.route(branch),
    verdict: score >= limits.answer_threshold ? "believed" : "",
    note: property && `the property “${clipped(property)}” of its ${on_edge ? "edges" : "nodes"}`,
  }));
  const band = limits.ambiguous_low < limits.ambiguous_high ? `, outside ${limits.ambiguous_low} to ${limits.ambiguous_high}` : "";
  const stepRule = `Allowed from ${limits.allow_threshold}, denied up to ${limits.deny_threshold}; the best ${limits.beam} are kept.`;
  return [
    html("h2", {}, `${stage.title}: ${decision.answer_only ? "judging answers" : ACTIONS[decision.action]}`),
    !decision.answer_only && faint(`Continue score ${decision.continue_score.toFixed(2)}; it needs ${limits.continue_threshold}.`),
    faint(`Decided${decision.model && ` by ${decision.model}`} in ${decision.latency_ms.toFixed(0)} ms.`),
    decision.degraded_reason && html("p", {}, html("b", {}, "Degraded: "), decision.degraded_reason),
    STEERING[steering?.verb] && html("p", {}, html("b", {}, STEERING[steering.verb])),
    ...scoreList("Readings", "", decision.readings.map(({ text, score }) => ({ score, words: () => text }))),
    ...doubtLists(decision),
    ...scoreList("Steps", stepRule, stepRows(run, stage)),
    ...scoreList("Nodes to expand", `They pass from ${limits.expand_threshold}${band}.`, nodes),
    ...scoreList("Possible answers", `Believed from ${limits.answer_threshold}.`, answers),
  ];
}
