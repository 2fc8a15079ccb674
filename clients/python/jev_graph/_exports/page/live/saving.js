// The exports of a live run, and the link that asks it again.

const EXPORTS = { html: ["Page", "html"], json: ["JSON", "json"], text: ["Text", "txt"], mermaid: ["Mermaid", "mmd"], graphml: ["GraphML", "graphml"], cypher: ["Cypher", "cypher"] };

async function saveAs(run, format) {
  // Only the page shows the rounds.
  const needed = run.events.filter((event) => format === "html" || !(event.decision_received || event.subgraph_updated || event.run_paused));
  const response = await post(`page/export?format=${format}`, needed);
  download(`answer.${EXPORTS[format][1]}`, await response.blob());
}

function savingParts(run) {
  return [
    ...Object.entries(EXPORTS).map(([format, [title]]) => html("button", { click: () => saveAs(run, format).catch(complain) }, title)),
    html("a", { href: linkTo(run.asked) }, "Link to this question"),
  ];
}
