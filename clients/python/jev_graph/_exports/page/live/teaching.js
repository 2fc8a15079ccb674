// Teaches the reading that is shown, or gives its entry for a file of verified questions.

// Whether the question can mean this with nothing before it. "Where did she study?" must not be taught as it is.
async function standsAlone(run) {
  if (!run.asked.previous) return true;
  try {
    const alone = await runOf({ ...run.asked, ...UNSTEERED, previous: undefined });
    // An unsure reading, or a rival, may only have guessed at what the last question supplied.
    return alone.finished.outcome !== "OUTCOME_UNSURE" && alone.result.reading?.text === run.result.reading.text;
  } catch (error) {
    if (["NO_SEED", "UNKNOWN_CHOICE"].includes(error.reason)) return false;
    throw error;
  }
}

async function taught(run, question) {
  const request = { question, graph: run.asked.graph, previous: run.result.reading, now: run.began, time_zone: run.asked.zone };
  const { file, entry } = await read("teach", request);
  if (file) return [html("p", {}, `Taught. It was added to ${file}.`)];
  return [faint("This server writes no file. Add this entry under “questions” in a file of verified questions among the graph's definitions."), codeElement(entry)];
}

function teachingParts(run) {
  if (run.finished.outcome === "OUTCOME_UNSURE" || !run.result.reading) return [];
  const told = html("div", { id: "taught", "aria-live": "polite", tabindex: -1 });
  const button = html("button", { click: () => tell(async () => ((await standsAlone(run)) ? taught(run, run.question) : rewording())) }, "Teach this reading");
  async function tell(work) {
    told.focus();
    button.disabled = true;
    refill(told, faint("Checking…"));
    try {
      refill(told, await work());
      (told.querySelector("input") ?? told).focus();
      told.scrollIntoView({ block: "nearest" });
    } catch (error) {
      refill(told, faint(explained(error)));
      button.disabled = false;
    }
  }
  function rewording() {
    const input = html("input", { "aria-label": "The whole question", required: "", autocomplete: "off" });
    function submit(event) {
      event.preventDefault();
      tell(() => taught(run, input.value));
    }
    return [faint("This question follows on from the last. Word it so that it stands alone."), html("form", { submit }, input, html("button", {}, "Teach"))];
  }
  return [html("div", { class: "row" }, button), told];
}
