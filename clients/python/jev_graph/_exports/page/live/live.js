// Starts the live page, which draws each question's run as its events arrive.

const page = new Page({
  change: (run, span, button) => offerMeanings(run, span, button, ask),
  choose: (run, doubt, option) => ask(withOption(run.asked, doubt, option)),
  readings: (run) => otherReadings(run, (number) => ask(withReading(run.asked, number, run.readings[number].text))),
  teaching: teachingParts,
  saving: savingParts,
  relations: relationsOf,
});
const clearNames = offerNames();
// After these, the same choices would be refused again.
const OUTDATED = ["UNKNOWN_CHOICE", "BAD_STEERING", "MALFORMED_REQUEST", "INVALID_REQUEST"];
let asking = null;
// The latest run, and the reading that the next question may follow on from.
let latest = null;
let previous;

// The same question keeps its context and its choices if it got no answer, or if only the options have changed.
function typed() {
  const [question, graph, maxNodes] = [byId("asked").value, byId("graph").value.trim(), byId("max-nodes").value];
  const last = latest?.asked;
  if (last?.question === question) {
    const toSteer = byId("steered").checked && !latest.pausing;
    if (!latest.finished || last.maxNodes !== maxNodes || toSteer) return { ...last, ...(byId("steered").checked && UNSTEERED), graph, maxNodes };
  }
  return { question, graph, maxNodes, previous: last?.graph === graph ? previous : undefined, zone: TIME_ZONE, choices: [], ...UNSTEERED };
}

function abandon() {
  asking?.abort();
  asking = null;
  clearNames();
  closeMeanings();
  showPause(null);
  byId("stop").hidden = true;
}

function ask(asked) {
  if (location.href !== linkTo(asked)) history.pushState(null, "", linkTo(asked));
  return answer(asked);
}

async function answer(asked) {
  abandon();
  const mine = (asking = new AbortController());
  const address = location.href;
  const pausing = byId("steered").checked && !asked.steering.length;
  const run = (latest = Object.assign(new Run(), { asked, pausing, question: asked.question, began: new Date().toISOString() }));
  let frame = 0;
  let problem = GONE;
  function draw() {
    page.show(run, run.pause && pausing ? "Waiting for you." : "Looking…");
    showPause(pausing ? run : null);
  }
  byId("stop").hidden = false;
  draw();
  byId("welcome").hidden = true;
  try {
    for await (const event of eventsOf(asked, mine.signal, pausing)) {
      run.add(event);
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => asking === mine && !run.finished && draw());
    }
  } catch (error) {
    if (asking === mine) problem = explained(error);
    if (OUTDATED.includes(error.reason)) latest = null;
  }
  cancelAnimationFrame(frame);
  // After Back, the address changes a moment before the page is told.
  if (asking !== mine || location.href !== address) return;
  if (run.finished) {
    run.asked = asSteered(asked, run);
    if (asked.picked && run.asked.picked !== asked.picked) return pickAgain(asked, run);
    history.replaceState(null, "", linkTo(run.asked));
  }
  conclude(run, mine.signal.aborted, problem);
}

// A reading is picked by its number, which another graph or model may since have given to another.
async function pickAgain(asked, run) {
  const number = run.readings.findIndex(({ text }) => text === asked.picked);
  if (number >= 0 && !asked.renumbered) return answer({ ...withReading(asked, number, asked.picked), renumbered: true });
  return answer({ ...asked, ...UNSTEERED }).then(() => complain(new Refusal({ message: "the reading that was picked is no longer offered, so the question was read afresh" })));
}

function conclude(run, stopped, problem) {
  if (document.activeElement === byId("stop")) byId("asked").focus();
  byId("stop").hidden = true;
  showPause(null);
  const unsure = run.finished?.outcome === "OUTCOME_UNSURE";
  previous = run.finished && !unsure ? (run.result.reading ?? undefined) : undefined;
  if (stopped && !run.finished) page.show(run, "Stopped before there was an answer. This is what was visited.");
  else page.show(run, "", run.finished ? "" : problem);
  if (document.activeElement === byId("asked") && byId("asked").value === run.question) byId("asked").select();
  if (run.finished ? unsure && !run.result.doubts.length : !run.stages.length) greet().catch(() => {});
}

function greet() {
  byId("welcome").hidden = false;
  return welcome((question) => {
    byId("asked").value = question;
    byId("ask").requestSubmit();
  });
}

// A fragment reaches no server. The token moves from there to this tab's storage.
function followAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (fields.get("token")) {
    keepToken(fields.get("token"));
    fields.delete("token");
    history.replaceState(null, "", fields.size ? `#${fields}` : location.pathname);
  }
  if (fields.has("graph")) Object.assign(byId("graph"), { value: fields.get("graph") }).parentElement.hidden = false;
  abandon();
  latest = null;
  byId("asked").value = fields.get("q") ?? "";
  byId("max-nodes").value = fields.get("max_nodes") ?? "";
  page.show(Object.assign(new Run(), { question: "Ask your graph" }));
  if (!fields.get("q")) return greet().catch(complain);
  try {
    return answer(linked(fields));
  } catch {
    return complain(new Refusal({ message: "this link is damaged: ask the question again" }));
  }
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
// The browser can point at a wrong value only if that is in sight.
byId("options").addEventListener("invalid", () => (byId("options").open = true), true);
byId("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  ask(typed());
});
