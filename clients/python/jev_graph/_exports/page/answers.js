// The answer: its outcome, how the question was read, its table, and the paths that prove it.

const MOST_CUTS_SHOWN = 3;

function pathElement(run, { node_ids, steps }) {
  const name = (number) => html("span", { class: "name" }, run.name(node_ids[number]));
  const hops = steps.flatMap((step, number) => [...stepParts(step), " ", name(number + 1)]);
  return html("span", { class: "faint path" }, name(0), hops);
}

function notices({ finished: { truncated, cuts, stats, warnings } }) {
  const listed = cuts.slice(0, MOST_CUTS_SHOWN).map((cut) => cut.detail + (cut.limit === "max_nodes" ? " (see Max nodes)" : ""));
  if (cuts.length > listed.length) listed.push(`and ${counted(cuts.length - listed.length, "more cut")}`);
  return [
    truncated && ["Cut short", `${listed.join("; ") || "a limit left something out"}.`],
    stats.degraded_decisions && ["Degraded", `a fallback made ${counted(stats.degraded_decisions, "decision")}.`],
    ...warnings.map((warning) => ["Note", warning]),
  ].filter(Boolean).map(([kind, text]) => html("p", {}, html("b", {}, `${kind}: `), text));
}

// The table of the result, or its answers as one.
function tableOf({ result: { table, answers } }) {
  const rows = answers.map(({ text }) => ({ cells: [{ value: { string_value: text } }] }));
  return table ?? { columns: ["answer"], rows, complete: true };
}

function outcomeElement(run, table, single, choose) {
  const { outcome, confidence } = run.finished;
  const { reading, doubts } = run.result;
  const kind = outcome === "OUTCOME_UNSURE" ? "unsure" : table.rows.length ? "answered" : "none";
  const titles = {
    unsure: "Not sure what you mean",
    none: reading ? "The graph holds none" : "Nothing was found",
    answered: single ? "Answer" : counted(table.rows.length, run.result.table ? "row" : "answer"),
  };
  const picked = run.stages.some(({ steering }) => steering?.verb === "VERB_READ");
  return html(
    "div",
    { id: "outcome", class: kind },
    html("h2", {}, titles[kind]),
    single && html("p", { id: "figure" }, clipped(cellText(table.rows[0].cells[0]))),
    doubts.map((doubt) => doubtElement(run.question, doubt, choose && ((_, option) => choose(run, doubt, option)))),
    reading && html("p", { id: "reading" }, `${kind === "unsure" ? "Best guess" : "Read as"}: ${reading.text}`),
    kind === "unsure" && !doubts.length && html("p", {}, "There is no answer. Try the graph's own words, or a simpler question."),
    reading && faint(picked ? "You chose this reading." : `Confidence ${Math.round(100 * confidence)}%`),
  );
}

// `extras` are the live page's own parts: `choose`, `readings`, `teaching` and `saving`.
function answerPanel(run, onChoose, extras) {
  const { answers, statement } = run.result;
  const table = tableOf(run);
  const single = table.rows.length === 1 && table.columns.length === 1;
  const tabled = run.result.table && table.rows.length > 0 && !single;
  const row = (answer) => {
    const holder = answer.edge_id ? "the last edge" : run.name(answer.node_id);
    const button = html(
      "button",
      { "aria-pressed": false, click: () => onChoose(answer, button) },
      !run.result.reading && html("span", { class: "score" }, `score ${answer.score.toFixed(2)}`),
      html("b", {}, clipped(answer.text)),
      answer.property && html("span", { class: "faint" }, `${clipped(answer.property)} of ${holder}`),
      answer.paths.filter((path) => path.steps.length).map((path) => pathElement(run, path)),
    );
    return html("li", {}, button);
  };
  const proved = tabled ? answers.filter(({ paths }) => paths.some((path) => path.steps.length)) : answers;
  let { rows } = table;
  const saveTable = () => download(table.complete ? "answer.csv" : "answer-first-rows.csv", csvText({ ...table, rows }));
  const saving = [table.rows.length > 0 && html("button", { click: saveTable }, "Table as CSV"), ...(extras.saving?.(run) ?? [])];
  return [
    outcomeElement(run, table, single, extras.choose),
    html("div", { id: "notices" }, notices(run)),
    ...(tabled ? tableParts(table, (ordered) => (rows = ordered)) : []),
    statement && html("details", { id: "statement" }, html("summary", {}, "The statement that was run"), codeElement(statement)),
    proved.length > 0 && (tabled || single) && html("h3", {}, "Proof"),
    pagedList("answers", proved, row),
    ...(extras.teaching?.(run) ?? []),
    ...(extras.readings?.(run) ?? []),
    saving.some(Boolean) && html("h3", {}, "Save"),
    html("div", { class: "row" }, saving),
  ];
}
