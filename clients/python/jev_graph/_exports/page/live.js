// Starts the live page, which draws each question's run as its events arrive.

const page = new Page({
  readings: (run) => otherReadings(run, (number) => ask(run.request, number)),
  saving: savingParts,
  relations: relationsOf,
});
const clearNames = offerNames();
let asking = null;
// What the next question may follow on from.
let previous;

function typed() {
  const mostNodes = byId("max-nodes").value;
  return { question: byId("asked").value, graph: byId("graph").value.trim(), budget: mostNodes ? { max_nodes: Number(mostNodes) } : {}, previous };
}

function opened(request, picked, signal) {
  if (picked === undefined && !byId("steered").checked) return events("v1/explore", [request], signal);
  const replies = picked === undefined ? [] : [{ steering: { verb: "VERB_READ", reading: picked } }];
  return events("page/steer", [{ start: { request } }, ...replies], signal);
}

async function ask(request, picked) {
  asking?.abort();
  clearNames();
  const mine = (asking = new AbortController());
  const run = Object.assign(new Run(), { request, question: request.question });
  let frame = 0;
  let problem = GONE;
  function draw() {
    page.show(run, run.pause && picked === undefined ? "Waiting for you." : "Looking…");
    showPause(picked === undefined ? run : null);
  }
  byId("stop").hidden = false;
  draw();
  byId("welcome").hidden = true;
  try {
    for await (const event of opened(request, picked, mine.signal)) {
      run.add(event);
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => asking === mine && draw());
    }
  } catch (error) {
    problem = explained(error);
  }
  cancelAnimationFrame(frame);
  if (asking !== mine) return;
  if (document.activeElement === byId("stop")) byId("asked").focus();
  byId("stop").hidden = true;
  showPause(null);
  previous = run.finished && run.finished.outcome !== "OUTCOME_UNSURE" ? run.result.reading : undefined;
  if (mine.signal.aborted) page.show(run, "Stopped before there was an answer. This is what was visited.");
  else page.show(run, "", run.finished ? "" : problem);
  if (document.activeElement === byId("asked") && byId("asked").value === request.question) byId("asked").select();
  if (run.finished ? run.finished.outcome === "OUTCOME_UNSURE" : !run.stages.length) greet().catch(() => {});
}

function greet() {
  byId("welcome").hidden = false;
  return welcome((question) => {
    byId("asked").value = question;
    ask(typed());
  });
}

// A fragment reaches no server. The token moves from there to this tab's storage, which outlasts a reload.
function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (fields.get("token")) {
    sessionStorage.setItem("token", fields.get("token"));
    history.replaceState(null, "", location.pathname);
  }
  byId("token").value = sessionStorage.getItem("token") ?? byId("token").value;
  if (fields.has("graph")) Object.assign(byId("graph"), { value: fields.get("graph") }).parentElement.hidden = false;
  if (!fields.get("q")) {
    page.show(Object.assign(new Run(), { question: "Ask your graph" }));
    return greet().catch(complain);
  }
  byId("asked").value = fields.get("q");
  try {
    previous = JSON.parse(fields.get("previous")) ?? undefined;
  } catch {
    return complain(new Refusal({ message: "this link is damaged: ask the question again" }));
  }
  return ask(typed(), fields.has("reading") ? Number(fields.get("reading")) : undefined);
}

followAddress();
window.addEventListener("hashchange", followAddress);
byId("stop").addEventListener("click", () => asking.abort());
for (const id of ["token", "graph"]) {
  // With no question yet, Enter here opens the graph.
  byId(id).addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || byId("asked").value) return;
    event.preventDefault();
    refill(byId("problem"));
    greet().then(() => byId("asked").focus(), complain);
  });
}
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask(typed());
});
