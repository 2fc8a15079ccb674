// What was asked, with all that decides its answer, as a request and as a link.
//
// Beside the request's own fields, `choices` has each picked option with its doubt's place, `steering` has the replies to
// the pauses, and `picked` has the words of a reading that one of those chose.

const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
// What a browser gives when it does not know its zone.
const TIME_ZONE = timeZone === "Etc/Unknown" ? undefined : timeZone;
const UNSTEERED = { steering: [], picked: undefined };

function requestOf({ question, graph, maxNodes, previous, zone, choices }) {
  const budget = maxNodes ? { max_nodes: Number(maxNodes) } : {};
  return { question, graph, budget, previous, time_zone: zone, choices: choices.map(({ id }) => id), explain: true };
}

function eventsOf(asked, signal, pausing = false) {
  const request = requestOf(asked);
  if (!pausing && !asked.steering.length) return events("v1/explore", [request], signal);
  return events("page/steer", [{ start: { request } }, ...asked.steering.map((steering) => ({ steering }))], signal);
}

// A run that is not shown.
async function runOf(asked, signal) {
  const run = new Run();
  for await (const event of eventsOf(asked, signal)) run.add(event);
  if (!run.finished) throw new Error("the run was cut off");
  return run;
}

function withOption(asked, { start, end }, { id }) {
  return { ...asked, ...(asked.picked && UNSTEERED), choices: [...asked.choices, { id, start, end }] };
}

function withReading(asked, number, picked) {
  return { ...asked, steering: [{ verb: "VERB_READ", reading: number }], picked };
}

// As it was before these words were settled. Later choices go too, since each was offered under those before it.
function reopened(asked, { start, end }) {
  const first = asked.choices.findIndex((choice) => choice.start < end && start < choice.end);
  return { ...asked, ...UNSTEERED, choices: first < 0 ? asked.choices : asked.choices.slice(0, first) };
}

// With the replies that the run was given, up to the last that changed it.
function asSteered(asked, run) {
  const replies = run.events.flatMap((event) => event.run_resumed?.steering ?? []);
  const steering = replies.slice(0, replies.findLastIndex(({ verb }) => verb !== "VERB_CONTINUE") + 1);
  return { ...asked, steering, picked: steering.at(-1)?.verb === "VERB_READ" ? run.allReadings[steering.at(-1).reading]?.text : undefined };
}

// It never holds the token.
function linkTo({ question, graph, maxNodes, previous, zone, choices, steering, picked }) {
  const json = (value) => JSON.stringify(value, (_, part) => (Array.isArray(part) && !part.length ? undefined : part));
  const fields = { q: question, graph, max_nodes: maxNodes, zone, choices: json(choices), steering: json(steering), picked, previous: json(previous) };
  return `${location.origin}${location.pathname}#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value))}`;
}

// What a link's fields ask. It throws if they are damaged.
function linked(fields) {
  const list = (name) => JSON.parse(fields.get(name) ?? "[]").map((item) => ({ ...item }));
  const asked = {
    question: fields.get("q"),
    graph: fields.get("graph") ?? "",
    maxNodes: fields.get("max_nodes") ?? "",
    previous: JSON.parse(fields.get("previous")) ?? undefined,
    zone: fields.get("zone") ?? TIME_ZONE,
    choices: list("choices"),
    steering: list("steering"),
    picked: fields.get("picked") ?? undefined,
  };
  return fields.has("reading") ? withReading(asked, Number(fields.get("reading"))) : asked;
}
