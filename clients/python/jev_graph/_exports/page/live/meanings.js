// The other meanings of a span that was clicked. The answer stays until one is picked.

let doubting = null;

function closeMeanings() {
  doubting?.abort();
  refill(byId("meanings"));
  for (const open of byId("question").querySelectorAll('[aria-expanded="true"]')) open.setAttribute("aria-expanded", false);
}

// `onAsk` gets what to ask for the meaning that was picked.
async function offerMeanings(run, span, button, onAsk) {
  const wasOpen = button.getAttribute("aria-expanded") === "true";
  closeMeanings();
  if (wasOpen) return;
  const { signal } = (doubting = new AbortController());
  button.setAttribute("aria-expanded", true);
  refill(byId("meanings"), faint("Looking for other meanings…"));
  const asked = reopened(run.asked, span);
  try {
    const { doubts } = (await runOf(withOption(asked, span, span), signal)).result;
    // A span that has a meaning has that among its options.
    const open = doubts.filter(({ options }) => options.length > (span.meaning ? 1 : 0));
    const rows = open.map((doubt) => doubtElement(run.question, doubt, (_, option) => onAsk(withOption(asked, doubt, option))));
    refill(byId("meanings"), rows.length ? rows : faint(`No other meaning of “${clipped(span.text)}” gives another answer. Try other words.`));
  } catch (error) {
    if (!signal.aborted) refill(byId("meanings"), faint(explained(error)));
  }
}
