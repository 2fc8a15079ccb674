// The panel of the result: how the question was read, its table, and the answers with their paths.

function pathElement(run, { node_ids, steps }) {
  const name = (number) => html("span", { class: "name" }, run.name(node_ids[number]));
  const hops = steps.flatMap((step, number) => [...stepParts(step), " ", name(number + 1)]);
  return html("span", { class: "faint path" }, name(0), hops);
}

function cellText({ node, value }) {
  if (node) return node.name || node.node_id;
  if (!value) return "";
  if ("bool_value" in value) return value.bool_value ? "yes" : "no";
  if (typeof value.double_value === "number") return String(Number(value.double_value.toPrecision(15)));
  return value.string_value ?? valueText(value).replace(/^null$/, "");
}

function tableElement({ columns, rows }) {
  if (columns.length === 1 && rows.length === 1) return html("p", { id: "figure" }, clipped(cellText(rows[0].cells[0])));
  const heading = html("thead", {}, html("tr", {}, columns.map((column) => html("th", {}, column))));
  const row = ({ cells }) => html("tr", {}, cells.map((cell) => html("td", {}, clipped(cellText(cell)))));
  const body = html("tbody");
  return html("div", { id: "table" }, html("table", {}, heading, body), moreButton(body, rows, row));
}

function title({ finished: { outcome }, result: { answers, table } }, tabled) {
  if (outcome === "OUTCOME_UNSURE") return "No answer: unsure";
  if (tabled) return table.rows.length === 1 ? "Answer" : counted(table.rows.length, "row");
  if (answers.length) return counted(answers.length, "answer");
  return table ? "No answer: the graph holds none" : "No answer";
}

function answersPanel(run, onChoose) {
  const { answers, reading, table } = run.result;
  const { outcome, confidence } = run.finished;
  const tabled = table?.rows.length > 0 && (table.columns.length > 1 || answers.length < table.rows.length);
  const row = (answer, number) => {
    const holder = answer.edge_id ? "the last edge" : run.name(answer.node_id);
    const button = html(
      "button",
      { "aria-pressed": false, click: () => onChoose(answer, button) },
      html("span", { class: "score" }, answer.score.toFixed(2)),
      html("b", {}, `${number + 1}. ${clipped(answer.text)}`),
      answer.property && html("span", { class: "faint" }, `${clipped(answer.property)} of ${holder}`),
      answer.paths.filter((path) => path.steps.length).map((path) => pathElement(run, path)),
    );
    return html("li", {}, button);
  };
  const lead = outcome === "OUTCOME_UNSURE" ? "Nearest reading" : "Read as";
  return [
    html("h2", {}, title(run, tabled)),
    reading && html("p", { id: "reading" }, `${lead}: ${reading.text}`),
    (reading || outcome === "OUTCOME_UNSURE") && faint(`Confidence ${confidence.toFixed(2)}`),
    tabled && tableElement(table),
    tabled && answers.length > 0 && html("h3", {}, "Paths"),
    pagedList("answers", answers, row),
  ];
}
