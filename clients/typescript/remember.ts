// Stores one memory of a user, and prints what a question then recalls of theirs.
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { MemoryService } from "./gen/jev_graph/v1/memory_pb.js";

if (process.argv.length !== 6) {
  console.error("usage: remember GRAPH_SERVICE_HOST:PORT USER TEXT QUESTION");
  process.exit(2);
}
const [address, user, text, question] = process.argv.slice(2);
const baseUrl = `http://${address}`;
const sessionManager = new Http2SessionManager(baseUrl);
const client = createClient(MemoryService, createGrpcTransport({ baseUrl, sessionManager }));
const token = process.env.JEV_GRAPH_TOKEN;
const options = { timeoutMs: 60_000, headers: token ? { authorization: `Bearer ${token}` } : undefined };

try {
  await client.add({ memories: [{ text: `[User] ${text}`, user, agent: "assistant", scene: "chat" }] }, options);
  const { memories } = await client.recall({ question, whose: { owner: user } }, options);
  for (const memory of memories) console.log(`${memory.at.slice(0, 10)} ${memory.text}`);
} catch (error) {
  console.error(`error: ${(error as Error).message}`);
  process.exitCode = 1;
} finally {
  sessionManager.abort();
}
