// What a server remembers of its calls, who may see that, and that it answers under any load.
import { rmSync } from "node:fs";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { expect, onTestFinished, test } from "vitest";
import { CallState, connect, createRequest, runPlan } from "../../lib/client/index.js";
import { History } from "../../lib/server/calls/history/history.js";
import { reader, testCluster } from "../negotiator/cluster.js";
import { failureOf } from "../support/cuts.js";
import * as p from "../support/plans.js";
import { tempFolder } from "../support/processes.js";
import { healthProblemOf } from "../support/served.js";
import { collect, request, serviceOf } from "./fakes.js";

function clientOf(server, options) {
  const client = connect(server.url, { retryMs: 0, ...options });
  onTestFinished(() => client.close());
  return client;
}

const run = (client, options) => collect(client.execute(request(), options));
const idsAt = async (client, options) => (await client.listCalls({}, options)).calls.map(({ id }) => id);
const textOf = (message) => JSON.stringify(message, (_, value) => (typeof value === "bigint" ? `${value}` : value));

const words = p.read("words", { word: "string?", n: "i64?" });
const counting = (secret, n) =>
  p.plan(p.aggregate(p.filter(words, p.gt(p.field(0), p.lit(secret))), [], [p.measure("count:any", [p.lit(n)])]));

async function wordServer(options) {
  const cluster = testCluster();
  const data = cluster.data({ words: ["word,n", "tea,1", "zinc,2"] });
  return clientOf(await cluster.executor({ data, sourceId: "shop", profile: reader() }, options));
}

test("a record has the split and its reasons without literals, and a fingerprint that ignores them", async () => {
  const client = await wordServer();
  const record = async (plan, callId) => {
    await runPlan(client, plan, { callId });
    return (await client.getCall(callId)).call;
  };
  const first = await record(counting("hunter2", 424242n), "first-call");
  expect(first).toMatchObject({ tables: ["shop.words"], sources: ["shop"], rows: 2n, state: CallState.SUCCEEDED });
  expect(first.split.nodes.map(({ detail }) => detail)).toEqual(expect.arrayContaining(["word > ?"]));
  const [reason] = first.split.nodes.find(({ operator }) => operator === "Aggregate").reasons;
  expect(first.split.reasons[reason].message).toBe("the relation AGGREGATE is not supported");
  expect(first.tasks).toMatchObject([{ sourceId: "shop", edges: [{ rows: 2n, bytes: first.bytes }] }]);
  expect(textOf(first)).not.toMatch(/hunter2|424242/);

  expect((await record(counting("other", 7n), "second-call")).fingerprint).toBe(first.fingerprint);
  expect((await record(p.plan(words), "third-call")).fingerprint).not.toBe(first.fingerprint);
});

test.each([false, true])("literals in plans, paths and errors are kept only if asked for: %s", async (keepLiterals) => {
  const client = await wordServer({ keepLiterals });
  const files = {
    read: {
      ...words.read,
      namedTable: undefined,
      localFiles: { items: [{ uriFile: "file:///ssn=hunter2", parquet: {} }] },
    },
  };
  const plans = { "a-filter": counting("hunter2", 1n), "some-files": p.plan(files) };
  for (const [callId, plan] of Object.entries(plans)) await runPlan(client, plan, { callId });
  const failing = client.execute(createRequest(plans["some-files"], { requireComplete: true }), { callId: "an-error" });
  expect((await failureOf(collect(failing))).problem).toContain("hunter2");

  for (const id of [...Object.keys(plans), "an-error"])
    expect(textOf((await client.getCall(id)).call).includes("hunter2"), id).toBe(keepLiterals);
  expect((await client.getCall("an-error")).call.error.code).toBe("failed_precondition");
});

test("a long plan's record has its first 200 relations", async () => {
  const client = await wordServer();
  const deep = Array.from({ length: 250 }).reduce((input) => p.sort(input, p.sortKey(p.field(0))), words);
  await client.explain(createRequest(p.plan(deep)), { callId: "deep-plan" });
  const { split, tables } = (await client.getCall("deep-plan")).call;
  expect([split.nodes.length, split.truncated, tables]).toEqual([200, true, ["shop.words"]]);
  expect(Math.max(...split.nodes.flatMap(({ reasons }) => reasons))).toBeLessThan(split.reasons.length);
});

test("history holds only queries, up to a number and a size", async () => {
  const client = clientOf(await testCluster().serve(serviceOf(), { history: 2 }));
  for (const callId of ["call-0001", "call-0002", "call-0003"]) await run(client, { callId });
  await client.getCapabilities();
  expect(await idsAt(client)).toEqual(["call-0003", "call-0002"]);
  expect(await client.listCalls({ limit: 1 })).toMatchObject({ calls: [{ id: "call-0003" }], omitted: 1 });

  const history = new History(1000);
  for (let id = 0; id < 40; id++) history.add({ id, weight: 2 ** 20 });
  expect(history.newestFirst().map(({ id }) => id)).toEqual(Array.from({ length: 16 }, (_, i) => 39 - i));
});

test("a caller learns the id that the server made, and a malformed one of its own is refused", async () => {
  const server = await testCluster().serve(serviceOf());
  const explain = (headers) =>
    fetch(`${server.url}/ferry.v1.ExecutorService/Explain`, {
      method: "POST",
      body: "{}",
      headers: { "content-type": "application/json", ...headers },
    });
  const id = (await explain()).headers.get("ferry-call-id");
  expect((await (await explain({ "ferry-call-id": "<b>" })).json()).message).toContain(
    '"<b>" cannot be the id of a call',
  );
  expect(await idsAt(clientOf(server))).toEqual([id]);
});

test("a name alone does not make a call one's own, and acting for another drops the operator's grant", async () => {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const sign = (claims) =>
    new SignJWT({ iss: "i", aud: "a", exp: 2 ** 32, group: "eu", ...claims })
      .setProtectedHeader({ alg: "ES256" })
      .sign(privateKey);
  const folder = tempFolder({
    "keys.json": JSON.stringify({ keys: [await exportJWK(publicKey)] }),
    "auth.yaml": `jwt: {issuer: i, audience: a, jwks: keys.json}
callers:
  - {name: ada, token: ada-token}
  - {name: root, token: root-token, operator: true}
  - {name: europe, claims: {group: eu}}
  - {name: admins, claims: {role: admin}, operator: true}`,
  });
  const server = await testCluster().serve(serviceOf(), { auth: `${folder}/auth.yaml` });
  const tokens = {
    "file-ada": "ada-token",
    "jwt-of-ada": await sign({ sub: "ada" }),
    "no-sub-1": await sign({ jti: "1" }),
    "no-sub-2": await sign({ jti: "2" }),
  };
  for (const [callId, token] of Object.entries(tokens)) await run(clientOf(server, { token }), { callId });
  for (const [callId, token] of Object.entries(tokens))
    expect(await idsAt(clientOf(server, { token }))).toEqual([callId]);
  expect(await idsAt(clientOf(server, { token: await sign({ sub: "ada", jti: "renewed" }) }))).toEqual(["jwt-of-ada"]);
  expect(await idsAt(clientOf(server, { token: await sign({ sub: "eve", role: "admin" }) }))).toHaveLength(4);

  const root = clientOf(server, { token: "root-token" });
  const actingFor = (name) => ({ caller: { name, grants: [] } });
  await run(root, { callId: "for-ada-1", ...actingFor("ada") });
  expect(await idsAt(root)).toHaveLength(5);
  expect(await idsAt(root, actingFor("ada"))).toEqual(["for-ada-1"]);
  expect(await idsAt(root, actingFor("bob"))).toEqual([]);
});

test("status, lists and cancelling answer when no more calls may be open, and while the server drains", async () => {
  const forever = (_, { signal }) =>
    new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const service = serviceOf({ explain: forever, getCapabilities: (options) => forever(undefined, options) });
  const server = await testCluster().serve(service, { maxQueries: 1, maxQueue: 1, drainMs: 60_000 });
  const client = clientOf(server);
  const explain = (callId) => failureOf(client.explain(request(), { callId }));
  const running = explain("the-runner");
  await expect.poll(() => idsAt(client)).toHaveLength(1);
  const queued = explain("the-waiter");
  await expect.poll(() => idsAt(client)).toHaveLength(2);
  const others = clientOf(server);
  const flood = Array.from({ length: 259 }, () => failureOf(others.getCapabilities()));
  expect((await Promise.race(flood)).problem).toContain("260 calls are open");

  expect((await client.getStatus()).load).toMatchObject({ running: 1, queued: 1, slots: 1 });
  expect((await client.listCalls()).calls.map(({ state }) => state)).toEqual([CallState.QUEUED, CallState.RUNNING]);
  expect((await client.cancelCall("the-waiter")).canceled).toBe(1);
  expect((await queued).code).toBe("canceled");

  others.close();
  const closed = server.close();
  expect((await client.getStatus()).ready).toBe(false);
  await client.cancelCall("the-runner");
  expect((await running).code).toBe("canceled");
  await closed;
});

test("an executor on files is down only when all of its paths are gone", async () => {
  const cluster = testCluster();
  const data = [cluster.folder(), cluster.folder()];
  const executor = await cluster.engine({ data });
  const problemWithout = (folder) => {
    rmSync(folder, { recursive: true });
    return healthProblemOf(executor);
  };
  expect(await problemWithout(data[0])).toBeUndefined();
  expect(await problemWithout(data[1])).toBe("each of its data paths cannot be read (ENOENT)");
});
