// Calls the explorer. EventSource can send neither a body nor a token, so this reads the stream itself.

class Refusal extends Error {
  constructor({ reason, message }) {
    super(`${message} (${reason})`);
    this.reason = reason;
  }
}

async function* explore(request, token, signal) {
  if (/[^!-~]/.test(token)) throw new Refusal({ reason: "UNAUTHENTICATED", message: "a token is printable ASCII with no space" });
  const response = await fetch("v1/explore", {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(request),
    signal,
  });
  if (!response.ok) {
    const isOurs = response.headers.get("Content-Type") === "application/json";
    throw new Refusal(isOurs ? (await response.json()).error : { reason: response.status, message: "the request failed" });
  }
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
