// The panel of the result: the answers with their paths.

function pathElement(run, { node_ids, steps }) {
  const name = (number) => html("span", { class: "name" }, run.name(node_ids[number]));
  const hops = steps.flatMap((step, number) => [...stepParts(step), " ", name(number + 1)]);
  return html("span", { class: "faint path" }, name(0), hops);
}

function answersPanel(run, onChoose) {
  const { answers } = run.result;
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
  return [html("h2", {}, answers.length ? counted(answers.length, "answer") : "No answer"), pagedList("answers", answers, row)];
}
