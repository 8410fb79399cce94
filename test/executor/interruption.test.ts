// A call that is given up must stop its query, and not only its answer.
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect, connectFlight, createRequest, runPlan } from "../../lib/client/index.js";
import { startServer } from "../../lib/server/index.js";
import { createExecutor } from "../../services/executor/executor.js";
import { runWhole } from "../support/answers.js";
import { failureOf } from "../support/cuts.js";
import { aggregate, call, cross, field, ints, measure, plan } from "../support/plans.js";

const hundred = ints(...Array(100).keys());
const mixed = [1, 2, 3, 4, 5, 6, 7].reduce((sum, i) => call("bitwise_xor:i32_i32", [sum, field(i)]), field(0));
/** Of 10^16 rows, which would take years. */
const ENDLESS = plan(aggregate(Array(8).fill(hundred).reduce(cross), [], [measure("max:i32", [mixed])]));

let executor;
let server;
/** Says when a call has been planned, and when the executor has let go of it, which waits for the engine. */
const calls = new EventEmitter();

beforeAll(async () => {
  executor = await createExecutor();
  async function* execute(request, options) {
    try {
      for await (const event of executor.execute(request, options)) {
        calls.emit(event.case);
        yield event;
      }
    } finally {
      calls.emit("end");
    }
  }
  server = await startServer({ service: { ...executor, execute } });
});

afterAll(async () => {
  await server.close();
  await executor.close();
});

describe.each([
  ["gRPC", () => connect(server.url)],
  ["Flight", () => connectFlight(`127.0.0.1:${server.flightPort}`)],
])("over %s", (_, open) => {
  async function expectInterrupted(options, code, whileRunning = () => {}) {
    const client = open();
    const [planned, ended] = [once(calls, "header"), once(calls, "end")];
    const failure = failureOf(runPlan(client, ENDLESS, options));
    await planned;
    await whileRunning();
    expect(await failure).toMatchObject({ code });
    await ended;
    expect((await runWhole(client, plan(ints(7)))).rows).toEqual([[7]]);
    client.close();
  }

  test("a cancelled call interrupts its query", async () => {
    const caller = new AbortController();
    await expectInterrupted({ signal: caller.signal }, "canceled", async () => {
      await sleep(200);
      caller.abort();
    });
  });

  test("a passed deadline interrupts its query", () =>
    expectInterrupted({ deadline: Date.now() + 1500 }, "deadline_exceeded"));
});

test("a call that is left at its header interrupts its query", async () => {
  const events = executor.execute(createRequest(ENDLESS))[Symbol.asyncIterator]();
  expect((await events.next()).value.case).toBe("header");
  await sleep(100);
  expect(await events.return()).toMatchObject({ done: true });
});

test("a call that is cancelled at its header gives no rows, though they were ready", async () => {
  const caller = new AbortController();
  const events = executor.execute(createRequest(plan(ints(7))), { signal: caller.signal })[Symbol.asyncIterator]();
  await events.next();
  await sleep(200);
  caller.abort();
  await expect(events.next()).rejects.toMatchObject({ code: "canceled" });
});
