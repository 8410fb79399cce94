import { once } from "node:events";
import * as http from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { runPlan } from "../../lib/client/index.js";
import { NotStarted } from "../../lib/transport/service.js";
import { batch, header, ipcOf, request, SCHEMA, serve, serviceOf, summary, valuesOf } from "./fakes.js";
import { eventually, gated, metricsOf, openStream, outcomeOf, sessionOf, TRANSPORTS } from "./guarded.js";
import { envelope } from "./peers.js";

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("an old connection is retired, and the call on it goes on", async () => {
    const { service, started } = gated();
    const server = await serve(service, { maxConnectionAgeMs: 200 });
    const running = runPlan(server[transport], "{}");
    await eventually(() => expect(started).toHaveLength(1));
    const younger = sessionOf(server, transport);
    openStream(younger, transport);
    const [code] = await once(younger, "goaway");
    expect(code).toBe(0);
    started[0].finish();
    expect((await running).summary.rows).toBe(1n);
  });

  test.each([
    ["small", 30, 1],
    ["large", 6, 20_000],
  ])("%s batches that are read after their connection was retired are all there", async (_, count, rows) => {
    const batches = Array(count).fill(batch("result", ipcOf(new Float64Array(rows)).subarray(SCHEMA.length, -8)));
    async function* execute() {
      yield* [header(["result"]), batch("result", SCHEMA), ...batches, summary(count * rows)];
    }
    const server = await serve(serviceOf({ execute }), { maxConnectionAgeMs: 20 });
    const events = server[transport].execute(request());
    let last;
    for await (last of events) await sleep(150 / count);
    expect(last.value.rows).toBe(BigInt(count * rows));
  });

  test("callers that vanish before their turn are logged as cancelled", async () => {
    const server = await serve(gated().service, { auth: () => ({ name: "anyone" }) });
    const session = sessionOf(server, transport);
    await once(session, "remoteSettings");
    for (let i = 0; i < 200; i++) openStream(session, transport);
    await new Promise((resolve) => session.ping(resolve));
    session.destroy();
    await eventually(() => expect(server.log.length).toBeGreaterThan(150));
    expect(server.log.filter(({ code }) => code === "internal")).toEqual([]);
  });

  test("the drain runs what was queued, and marks as unstarted only what it refused", async () => {
    const { service, started } = gated();
    const server = await serve(service, { maxQueries: 1, drainMs: 120_000 });
    const accepted = [runPlan(server[transport], "{}"), runPlan(server[transport], "{}")];
    await eventually(async () => expect((await metricsOf(server)).ferry_queries_queued).toBe(1));
    const closed = server.close();
    const refused = await outcomeOf(server[transport]);
    expect([refused.code, refused instanceof NotStarted]).toEqual(["unavailable", true]);
    for (const n of [0, 1]) await eventually(() => started[n].finish());
    await Promise.all([...accepted, closed]);

    const hasty = await serve(service);
    const cut = outcomeOf(hasty[transport]);
    await eventually(() => expect(started).toHaveLength(3));
    await hasty.close();
    expect([(await cut).code, (await cut) instanceof NotStarted]).toEqual(["unavailable", false]);
  });
});

test("an old HTTP/1.1 connection is closed after a whole response, which says so", async () => {
  const server = await serve(serviceOf({}), { maxConnectionAgeMs: 20 });
  const agent = new http.Agent({ keepAlive: true });
  onTestFinished(() => agent.destroy());
  const answers = [];
  while (answers.at(-1)?.connection !== "close") {
    const headers = { "content-type": "application/connect+json" };
    const call = http.request(`${server.url}/ferry.v1.ExecutorService/Execute`, { agent, method: "POST", headers });
    const [response] = await once(call.end(envelope("{}")), "response");
    expect(await text(response)).toContain("summary");
    answers.push({ connection: response.headers.connection, reused: call.reusedSocket });
    expect(answers.length).toBeLessThan(3);
    await sleep(30);
  }
  expect(answers).toEqual([
    { connection: "keep-alive", reused: false },
    { connection: "close", reused: true },
  ]);
});

test("a server that is leaving is unready, and takes calls on both ports until its delay is over", async () => {
  const server = await serve(serviceOf({}), { adminPort: 0, shutdownDelayMs: 1500 });
  const sessions = TRANSPORTS.map((transport) => sessionOf(server, transport));
  await Promise.all(sessions.map((session) => once(session, "remoteSettings")));
  const [retired, closed] = [sessions.map((session) => once(session, "goaway")), server.close()];
  const probe = async (path) => (await fetch(`http://127.0.0.1:${server.adminPort}/${path}`)).status;
  const rows = async (transport) => (await runPlan(server[transport], "{}")).summary.rows;
  expect(await Promise.all([probe("readyz"), probe("healthz"), ...TRANSPORTS.map(rows)])).toEqual([503, 200, 3n, 3n]);
  await Promise.all([...retired, closed]);
  await expect(probe("healthz")).rejects.toThrow();
});

test.each(["grpc", "flight"])(
  "a service may fill a batch's memory again once it is asked for more, over %s",
  async (over) => {
    const [batches, rows] = [12, 300_000];
    const whole = ipcOf(new Float64Array(rows));
    const message = whole.slice(SCHEMA.length, -8);
    const values = new Float64Array(message.buffer, message.length - 8 * rows, rows);
    async function* execute() {
      yield* [header(["result"]), batch("result", SCHEMA)];
      for (let i = 0; i < batches; i++) {
        values.fill(i);
        yield batch("result", message);
      }
      yield summary(batches * rows);
    }
    const { fragments } = await runPlan((await serve(serviceOf({ execute })))[over], "{}");
    const got = valuesOf(fragments[0].arrowIpc);
    expect([got.length, got.findIndex((n, i) => n !== Math.floor(i / rows))]).toEqual([batches * rows, -1]);
  },
);
