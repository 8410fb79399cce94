// Each bad caller against real processes in a container's 1 GiB, while a second caller's small queries are answered.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { connect } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { BAD_CALLERS, prepareBadCaller } from "../../soak/bad-callers.js";
import { inContainer } from "../../soak/container.js";
import { mebibytesOf } from "../../soak/service.js";
import { usePostgres } from "../postgres/server.js";
import { runWhole } from "../support/answers.js";
import { ferryMain, start } from "../support/processes.js";
import { isLong } from "../support/seeds.js";

const LIMIT_MIB = 1024;
/** Only a server that is stuck takes this long. The soak measures how long a sound one takes. */
const STUCK_MS = 20_000;

const database = usePostgres();
const services = [];
afterAll(() => Promise.all(services.map((service) => service.close())));

/** A process that is killed past the limit, as it would be in its container. */
async function startCapped(...args) {
  const command = [process.execPath, ferryMain, ...args, "--port", "0", "--log-level", "error"];
  const { child, waitFor, stop } = start(...inContainer(LIMIT_MIB * 2 ** 20, command));
  const [, url, flightPort] = await waitFor(/listening on (\S+) \(Arrow Flight on port (\d+)/);
  const peak = () =>
    child.exitCode === null && !child.killed ? mebibytesOf(child.pid, "VmHWM") : Number.POSITIVE_INFINITY;
  const killer = setInterval(() => peak() > LIMIT_MIB && child.kill("SIGKILL"), 20);
  const client = connect(url, { retryMs: 0 });
  const close = () => {
    clearInterval(killer);
    client.close();
    return stop("SIGKILL");
  };
  services.push({ url, flightPort, peak, client, close });
  return services.at(-1);
}

/** The outcomes of the callers' calls, all made at once. */
async function survive(service, names) {
  const small = await sqlToPlan("SELECT 6 * 7");
  const callers = [];
  for (const name of names) callers.push(await prepareBadCaller(name));
  let outcomes;
  const calls = Promise.all(callers.map((call) => call(service))).then((all) => {
    outcomes = all.flat();
  });
  do {
    await sleep(100);
    expect((await fetch(`${service.url}/healthz`, { signal: AbortSignal.timeout(STUCK_MS) })).status).toBe(200);
    expect((await runWhole(service.client, small, { deadline: Date.now() + STUCK_MS })).rows).toEqual([[42]]);
  } while (outcomes === undefined);
  await calls;
  expect(outcomes.filter(({ code }) => code !== "ok" && code !== "resource_exhausted")).toEqual([]);
  for (const { peak } of services) expect(peak()).toBeLessThan(LIMIT_MIB);
  return outcomes;
}

const matching = (pattern) => BAD_CALLERS.filter((name) => pattern.test(name));
/** The others ask for more than there is. */
const ANSWERED = /streamed messages|plans of 1 MiB|(run-end encoded|dictionary) input|compressed batches/;

let executor;
beforeAll(async () => {
  executor = await startCapped("executor");
});

describe("an executor on DuckDB outlives", () => {
  test.each(isLong ? BAD_CALLERS : matching(/^(?!.*50 MiB in JSON)/))("%s", async (name) => {
    const outcomes = await survive(executor, [name]);
    expect(outcomes.some(({ code }) => code === "ok")).toBe(ANSWERED.test(name));
  });
});

test("a negotiator, and its executor, outlive many of them at once", async () => {
  await survive(
    await startCapped("negotiator", "--executor", executor.url),
    matching(/^(?!eight|.*120 million|.*900 MB)/),
  );
});

test("an executor on PostgreSQL outlives the encoded inputs and a huge value at once", async () => {
  const service = await startCapped("executor", "--postgres", database.url());
  const outcomes = await survive(
    service,
    matching(isLong ? /one value|900 MB|compressed/ : /one value|900 MB|compressed batch of/),
  );
  expect(outcomes.map(({ message }) => message).join()).toContain("one row of the result takes at least");
});
