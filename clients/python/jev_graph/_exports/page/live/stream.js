// Calls the explorer. EventSource can send neither a body nor a token, so this reads the stream itself.

class Refusal extends Error {
  constructor({ reason, message, metadata }) {
    super(message);
    Object.assign(this, { reason, metadata });
  }
}

// The body has one line for each of `messages`.
async function post(path, messages, signal) {
  const body = messages.map((message) => JSON.stringify(message)).join("\n").toWellFormed();
  const headers = (token) => ({ "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) });
  const response = await withToken((token) => fetch(path, { method: "POST", headers: headers(token), body, signal }));
  if (response.ok) return response;
  const isOurs = response.headers.get("Content-Type") === "application/json";
  throw isOurs ? new Refusal((await response.json()).error) : new Error(`status ${response.status}`);
}

async function read(what, request, signal) {
  return (await post(`page/${what}`, [{ graph: byId("graph").value.trim(), ...request }], signal)).json();
}

async function* events(path, messages, signal) {
  const response = await post(path, messages, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unread + chunk.value).split("\n");
    unread = lines.pop();
    for (const line of lines.filter((each) => each.startsWith("data: "))) {
      const data = JSON.parse(line.slice("data: ".length));
      if (data.error) throw new Refusal(data.error);
      yield data;
    }
  }
}
