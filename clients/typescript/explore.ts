// Asks an explorer one question, and prints each round as it arrives and then the answers.
import { readFile } from "node:fs/promises";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { OutcomeSchema, type ResultPart, StopReasonSchema } from "./gen/jev_graph/v1/event_pb.js";
import { ExplorerService } from "./gen/jev_graph/v1/explorer_pb.js";
import type { Cell } from "./gen/jev_graph/v1/query_pb.js";

// Longer than the server's default time budget, so that a slow walk still sends what it found.
const DEADLINE_MS = 60_000;

async function readAuthority(file: string): Promise<Buffer> {
  try {
    return await readFile(file);
  } catch (error) {
    throw new Error(`cannot read JEV_GRAPH_CA: ${(error as Error).message}`);
  }
}

function cellText({ kind }: Cell): string {
  if (kind.case === "node") return kind.value.name;
  const value = kind.value?.kind.value ?? "";
  return typeof value === "object" ? "(nested)" : String(value);
}

function print({ reading, table, answers, doubts }: ResultPart): void {
  if (reading) console.log(`Read as: ${reading.text}`);
  for (const row of table?.rows ?? []) console.log(`Row: ${row.cells.map(cellText).join(" | ")}`);
  for (const answer of answers) console.log(`Answer: ${answer.text} (${answer.score.toFixed(2)})`);
  for (const doubt of doubts) {
    console.log(`Doubt: ${doubt.text}`);
    for (const option of doubt.options) console.log(`Option ${option.id}: ${option.text}`);
  }
}

async function explore(address: string, question: string, choices: string[]): Promise<void> {
  const { JEV_GRAPH_CA: ca, JEV_GRAPH_TOKEN: token } = process.env;
  const baseUrl = `${ca ? "https" : "http"}://${address}`;
  const sessionManager = new Http2SessionManager(baseUrl, {}, ca ? { ca: await readAuthority(ca) } : {});
  const client = createClient(ExplorerService, createGrpcTransport({ baseUrl, sessionManager }));
  const options = { timeoutMs: DEADLINE_MS, headers: token ? { authorization: `Bearer ${token}` } : undefined };

  try {
    for await (const { event } of client.explore({ question, choices }, options)) {
      switch (event?.kind.case) {
        case "roundFinished": {
          const { round, newNodes, newEdges } = event.kind.value;
          console.log(`Round ${round}: nodes +${newNodes}, edges +${newEdges}`);
          break;
        }
        case "result": // A large result comes in several parts.
          print(event.kind.value);
          break;
        case "runFinished": {
          const { stopReason, outcome, confidence } = event.kind.value;
          console.log(`Stopped: ${StopReasonSchema.value[stopReason]?.name ?? stopReason}`);
          console.log(`${OutcomeSchema.value[outcome]?.name ?? outcome} (${confidence.toFixed(2)})`);
          break;
        }
      }
    }
  } finally {
    sessionManager.abort();
  }
}

if (process.argv.length < 4) {
  console.error("usage: explore HOST:PORT QUESTION [CHOICE...]");
  process.exit(2);
}
const [address, question, ...choices] = process.argv.slice(2);
try {
  await explore(address, question, choices);
} catch (error) {
  const message =
    error instanceof ConnectError ? `${Code[error.code]} from ${address}: ${error.rawMessage}` : (error as Error).message;
  console.error(`error: ${message}`);
  process.exitCode = 1;
}
