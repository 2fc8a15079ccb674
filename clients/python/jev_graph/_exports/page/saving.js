// The exports of a live run, and the link that asks it again.

const EXPORTS = { html: ["Page", "html"], json: ["JSON", "json"], text: ["Text", "txt"], mermaid: ["Mermaid", "mmd"], graphml: ["GraphML", "graphml"], cypher: ["Cypher", "cypher"] };

async function saveAs(run, format) {
  // Only the page shows the rounds.
  const needed = run.events.filter((event) => format === "html" || !(event.decision_received || event.subgraph_updated || event.run_paused));
  const response = await post(`page/export?format=${format}`, needed);
  download(`answer.${EXPORTS[format][1]}`, await response.blob());
}

// It never holds the token. `picked` is the number of a reading that a person chose.
function linkTo({ question, graph, previous }, picked) {
  const fields = { q: question, graph, previous: previous && JSON.stringify(previous), reading: picked?.toString() };
  return `${location.origin}${location.pathname}#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

function savingParts(run) {
  const picked = run.stages.find(({ steering }) => steering?.verb === "VERB_READ")?.steering.reading;
  return [
    ...Object.entries(EXPORTS).map(([format, [title]]) => html("button", { click: () => saveAs(run, format).catch(complain) }, title)),
    html("a", { href: linkTo(run.request, picked) }, "Link to this question"),
  ];
}
