// A pause of a steered run, and the other readings of a finished one.

const MOST_OTHER_READINGS = 3;

// `onChoose` gets a reading's number.
function readingChoices(title, readings, onChoose) {
  const choice = ([number, { text }]) => html("li", {}, html("button", { click: () => onChoose(number) }, text));
  return readings.length ? [html("h3", {}, title), pagedList("choices", readings, choice)] : [];
}

function otherReadings(run, onChoose) {
  const unsure = run.finished.outcome === "OUTCOME_UNSURE";
  const isShown = ([, { text }]) => text === run.result.reading?.text;
  const readings = [...run.readings.entries()];
  // The best guess comes first, so that it can be taken as it is.
  const others = [...(unsure ? readings.filter(isShown) : []), ...readings.filter((each) => !isShown(each))];
  return readingChoices(unsure ? (run.result.doubts.length ? "Or answer with a reading" : "Did you mean") : "Other readings", others.slice(0, MOST_OTHER_READINGS), onChoose);
}

function pausePanel(run) {
  const { round, doubt, steps } = run.pause;
  const followed = new Set(steps.filter((offer) => offer.chosen));
  let edited = false;
  const send = (steering) => post(`page/reply?run=${run.events[0].run_id}`, [{ steering: { round, ...steering } }]).catch(complain);
  function go() {
    const expansions = [...followed].map(({ branch, step }) => ({ branch, step }));
    send(!edited ? { verb: "VERB_CONTINUE" } : expansions.length ? { verb: "VERB_EDIT", expansions } : { verb: "VERB_STOP" });
  }
  const row = (offer) => {
    const box = html("input", { type: "checkbox", change: () => ((edited = true), followed[box.checked ? "add" : "delete"](offer)) });
    box.checked = offer.chosen;
    const words = [...run.route(offer.branch), ...stepParts(offer.step), ` (${Number(offer.edge_count).toLocaleString("en")})`];
    return html("li", {}, html("label", {}, box, " ", words));
  };
  return [
    html("h2", {}, `Round ${round}: which way?`),
    faint(followed.size ? "The ticked steps are followed next." : "It would answer now. Tick a step to go on instead."),
    doubt && faint(sentence(doubt)),
    pagedList("steps", steps.toSorted((a, b) => b.chosen - a.chosen), row),
    html("div", { class: "row" }, html("button", { class: "primary", click: go }, "Continue"), html("button", { click: () => send({ verb: "VERB_STOP" }) }, "End here")),
    ...readingChoices("Or answer with a reading", [...run.allReadings.entries()], (reading) => send({ verb: "VERB_READ", reading })),
  ];
}

// Builds the panel once for each pause.
function showPause(run) {
  const panel = byId("pause");
  const key = run?.pause && !run.pause.more ? `${run.events[0].run_id} ${run.pause.round}` : "";
  if (key === (panel.dataset.key ?? "")) return;
  if (panel.contains(document.activeElement)) byId("lead").focus();
  panel.dataset.key = key;
  panel.hidden = !key;
  refill(panel, key && pausePanel(run));
}
