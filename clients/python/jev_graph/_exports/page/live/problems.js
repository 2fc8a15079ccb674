// Says what went wrong, and what to do about it.

// The field that mends a refusal. It stays hidden until then.
const NEEDED = { UNAUTHENTICATED: "token", PERMISSION_DENIED: "token", GRAPH_REQUIRED: "graph", UNKNOWN_GRAPH: "graph" };
const GONE = "The server does not answer. If it was stopped, start it again and open the address that it prints.";
const TOKEN_ADVICE = "Open the whole address that jev-graph ui printed, or enter a token above.";

const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

function advice(error) {
  if (!(error instanceof Refusal)) return GONE;
  const nearest = error.metadata?.suggestions?.split("\n").join(", ");
  const known = {
    UNAUTHENTICATED: byId("token").value.trim()
      ? `The server does not know this token. It makes a new one when it restarts. ${TOKEN_ADVICE}`
      : `This server needs a token. ${TOKEN_ADVICE}`,
    NO_SEED: `Nothing in the graph matches this question. ${nearest ? `The nearest names are ${nearest}.` : "Try an example."}`,
    EMPTY_QUESTION: "Type a question first.",
    MALFORMED_REQUEST: "The server could not read this request. Reload the page, and type the question again.",
    REQUEST_TOO_LARGE: "That is too large to send. Use a shorter question, or the command line for a large export.",
    OVERLOADED: "The server is busy. Ask again in a moment.",
    SHUTTING_DOWN: GONE,
    UNREACHABLE: "The graph cannot be reached. Ask again in a moment, or tell whoever runs the server.",
    NO_SUCH_RUN: "This run is no longer waiting. Ask the question again.",
    UNKNOWN_CHOICE: "A meaning that was picked is no longer offered. Ask the question again.",
    BAD_STEERING: "A step or a reading that was picked is no longer offered. Ask the question again.",
    INTERNAL: "The server failed on this. Its log has the cause.",
  };
  return known[error.reason] ?? sentence(error.message.replace(/ \([a-z_.]+\)$/, ""));
}

function explained(error) {
  const field = byId(NEEDED[error.reason]);
  if (field) {
    field.parentElement.hidden = false;
    field.focus();
  }
  return advice(error);
}

const complain = (error) => refill(byId("problem"), html("p", {}, explained(error)));
