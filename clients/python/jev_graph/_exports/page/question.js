// The question, with what each span was taken for, and the doubts about it.

const SPAN_COLOURS = 4;
const MOST_MEANING = 100;

// Spans with one meaning have one colour. Only the live page has `onChange`, which gets a span and its button.
function markedQuestion({ question, result: { spans } }, onChange) {
  const letters = Array.from(question);
  const meanings = [...new Set(spans.map((span) => span.meaning).filter(Boolean))];
  const parts = [];
  let done = 0;
  for (const span of spans) {
    if (span.start < done) continue;
    const meaning = visible(span.meaning) || "no place for this";
    const attributes = {
      class: span.meaning ? `span colour-${meanings.indexOf(span.meaning) % SPAN_COLOURS}` : "span left-out",
      title: meaning,
      "data-meaning": clipped(meaning, MOST_MEANING),
      ...(onChange && { "aria-expanded": false, click: () => onChange(span, mark) }),
    };
    const mark = html(onChange ? "button" : "span", attributes, html("mark", {}, letters.slice(span.start, span.end).join("")));
    parts.push(letters.slice(done, span.start).join(""), mark);
    done = span.end;
  }
  return [...parts, letters.slice(done).join("")];
}

// Only the live page has `onChoose`, which gets the doubt and the option.
function doubtElement(question, doubt, onChoose) {
  const isPart = /[\p{L}\p{N}]/u.test(question.replace(doubt.text, ""));
  const title = isPart ? `What does “${clipped(doubt.text)}” mean here?` : "What does the question mean?";
  const option = (each) =>
    onChoose ? html("button", { click: () => onChoose(doubt, each) }, each.text) : html("span", { class: "option" }, each.text);
  return html(
    "div",
    { class: "doubt", role: "group", "aria-label": visible(title) },
    html("h3", {}, title),
    html("div", { class: "row" }, doubt.options.map(option)),
  );
}
