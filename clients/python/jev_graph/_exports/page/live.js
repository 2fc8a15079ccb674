// Starts the live page, which draws each question's run as its events arrive.

// The field that mends a refusal. It stays hidden until then.
const NEEDED = { UNAUTHENTICATED: "token", GRAPH_REQUIRED: "graph" };
const page = new Page();
let asking = null;

// A fragment reaches no server. The token moves from there to this tab's storage, which outlasts a reload.
function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    history.replaceState(null, "", location.pathname);
  }
  byId("token").value = sessionStorage.getItem("token") ?? "";
}

async function ask() {
  asking?.abort();
  const mine = (asking = new AbortController());
  const run = new Run();
  const mostNodes = byId("max-nodes").value;
  const request = { question: byId("asked").value, graph: byId("graph").value, budget: mostNodes ? { max_nodes: Number(mostNodes) } : {} };
  let frame = 0;
  let problem = "The stream ended before the run did.";
  byId("stop").disabled = false;
  page.show(run, "Exploring…");
  try {
    for await (const event of explore(request, byId("token").value.trim(), mine.signal)) {
      run.add(event);
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => page.show(run, "Exploring…"));
    }
  } catch (error) {
    problem = error instanceof Refusal ? error.message : `The connection to the explorer failed: ${error.message}`;
    const field = byId(NEEDED[error.reason]);
    if (field) {
      field.parentElement.hidden = false;
      field.focus();
    }
  }
  cancelAnimationFrame(frame);
  if (asking !== mine) return;
  byId("stop").disabled = true;
  if (mine.signal.aborted) page.show(run, "Stopped before the answers were ranked. This is what was visited.");
  else page.show(run, "", run.finished ? "" : problem);
}

takeToken();
window.addEventListener("hashchange", takeToken);
byId("stop").addEventListener("click", () => asking.abort());
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask();
});
