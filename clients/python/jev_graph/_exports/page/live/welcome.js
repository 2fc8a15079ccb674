// What helps to ask: what the graph holds, questions that work, and names as they are typed.

const TYPING_MS = 150;
const MOST_JOINS = 3;

function holdings({ labels, relations, next_page_token }) {
  const largest = (items, size) => items.toSorted((a, b) => b[size] - a[size]);
  const entry = (name, count, about) =>
    html("li", {}, html("span", {}, html("b", { class: "name" }, clipped(name)), ` ${Number(count).toLocaleString("en")}`), html("span", {}, clipped(about)));
  const label = (each) => entry(each.label, each.node_count, each.properties.map(({ key }) => key).join(", "));
  const ends = ({ joins }) => joins.filter((join) => join.src_label && join.dst_label).slice(0, MOST_JOINS);
  const relation = (each) => entry(each.type, each.edge_count, ends(each).map((join) => `${join.src_label} → ${join.dst_label}`).join(", "));
  return [
    html("h2", {}, "What the graph holds"),
    !labels.length && !relations.length && faint("It has no labels and no relations."),
    pagedList("pairs", largest(labels, "node_count"), label),
    relations.length > 0 && html("h3", {}, "Relations"),
    pagedList("pairs", largest(relations, "edge_count"), relation),
    next_page_token && faint("It holds more than is listed here."),
  ];
}

async function welcome(onAsk) {
  const examples = html("div", { id: "examples" }, faint("Looking for questions that work…"));
  const schema = await read("schema", {});
  refill(byId("welcome"), html("h2", {}, "Try asking"), examples, holdings(schema));
  const questions = await read("examples", {}).catch(() => []);
  const example = (question) => html("li", {}, html("button", { click: () => onAsk(question) }, question));
  refill(examples, questions.length ? pagedList("choices", questions, example) : faint("Name something in the graph, and ask about it."));
}

// Gives the function that takes the offers away.
function offerNames() {
  const [input, offers] = [byId("asked"), byId("completions")];
  let typing = new AbortController();
  function clear() {
    typing.abort();
    refill(offers);
  }
  function take(text) {
    input.value = `${text} `;
    input.focus();
    clear();
  }
  input.addEventListener("input", () => {
    typing.abort();
    const { signal } = (typing = new AbortController());
    setTimeout(async () => {
      const names = input.value.trim() ? await read("names", { text: input.value }, signal).catch(() => []) : [];
      if (signal.aborted) return;
      refill(offers, names.map(({ name, kept }) => html("button", { type: "button", click: () => take(kept + name) }, clipped(name, 60))));
    }, TYPING_MS);
  });
  input.addEventListener("keydown", ({ key }) => key === "ArrowDown" && offers.firstChild?.focus());
  return clear;
}
