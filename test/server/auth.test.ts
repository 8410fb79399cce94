import { createHash } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Metadata } from "@grpc/grpc-js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runPlan } from "../../lib/client/index.js";
import { watchFiles } from "../../lib/server/config/watched.js";
import { flightMethods } from "../../lib/server/doors/flight/methods.js";
import { checkExposure } from "../../lib/server/net/exposure.js";
import { startServer } from "../../lib/server/server.js";
import { methodName } from "../../lib/telemetry/rpc.js";
import { tempFolder } from "../support/processes.js";
import { echo, MIB, serve } from "./fakes.js";
import { clientOf, eventually, openStream, outcomeOf, sessionOf, TRANSPORTS, witness } from "./guarded.js";
import { duplex, executeJson, grpcClient, post, unary } from "./peers.js";

const AUTH = `callers:
  - name: ada
    token: secret-1
    read: [sales, "eu.*"]
  - name: bob
    token-file: bob.token
    read: "*"
    write: [scratch_*]
  - name: cy
    token-sha256: ${createHash("sha256").update("secret-3").digest("hex")}
`;

function authFile(text = AUTH, others = {}) {
  const dir = tempFolder({ "auth.yaml": text, "bob.token": "secret-2\r\n", ...others });
  return { dir, auth: join(dir, "auth.yaml") };
}

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("each kind of token gives its caller to the service and to the log, where no token goes", async () => {
    const { service, callers } = witness();
    const server = await serve(service, authFile());
    for (const token of ["secret-1", "secret-2", "secret-3"])
      await runPlan(clientOf(server, transport, { token }), "{}");
    for (const token of [undefined, "secret-4", "secret-", "a.b.c"]) {
      expect(await outcomeOf(clientOf(server, transport, { token }))).toMatchObject({ code: "unauthenticated" });
    }
    expect(callers).toMatchObject([
      { name: "ada", grants: [{ read: ["sales", "eu.*"], write: [] }] },
      { name: "bob", grants: [{ read: ["*"], write: ["scratch_*"] }] },
      { name: "cy", grants: [{ read: [], write: [] }] },
    ]);
    expect(server.log.slice(2, 4)).toMatchObject([
      { caller: "cy", code: "ok" },
      { code: "unauthenticated", refused: "the call has no token", peer: "127.0.0.1" },
    ]);
    expect(JSON.stringify(server.log)).not.toContain("secret");
  });

  test("a caller that acts for another has the grants of both, and both are logged", async () => {
    const { service, callers } = witness();
    const [closed, open] = [await serve(service, authFile()), await serve(service)];
    const caller = { name: "dee", grants: [{ read: ["sales"], write: [] }] };
    for (const server of [closed, open])
      await runPlan(clientOf(server, transport, { token: "secret-2" }), "{}", { caller });
    expect(callers.map(({ grants }) => grants.map(({ read }) => read))).toEqual([[["*"], ["sales"]], [["sales"]]]);
    expect(closed.log).toMatchObject([{ caller: "bob", actsFor: "dee" }]);
    expect(await outcomeOf(closed[transport], "{}", { caller })).toMatchObject({ code: "unauthenticated" });
  });

  test("a stranger is refused while its large message is still on the way, and then cut off", async () => {
    const server = await serve(echo, { ...authFile(), idleTimeoutMs: 20 });
    const unaryPath = transport === "grpc" ? "/ferry.v1.ExecutorService/Explain" : undefined;
    const { stream, status, closed } = openStream(sessionOf(server, transport), transport, { path: unaryPath });
    const start = Buffer.alloc(1000);
    start.writeUInt32BE(100 * MIB, 1);
    stream.write(start);
    expect((await status).code).toBe(16);
    await closed;
  });

  test("changes to the file and to a token's file hold for the next call, and a broken one changes nothing", async () => {
    const { dir, auth } = authFile();
    const server = await serve(echo, { auth, reloadMs: 5 });
    let token;
    const client = clientOf(server, transport, { token: () => token });
    const accepts = async (value) => {
      token = value;
      return !((await outcomeOf(client)) instanceof Error);
    };
    const afterReload = async (change) => {
      const reloads = () => server.log.filter(({ what }) => what === "auth");
      const before = reloads().length;
      change();
      await eventually(() => expect(reloads().length).toBe(before + 1));
      return [await accepts("secret-1"), await accepts("secret-2"), await accepts("new")];
    };
    expect(await afterReload(() => writeFileSync(join(dir, "bob.token"), "new"))).toEqual([true, false, true]);
    expect(await afterReload(() => writeFileSync(auth, "callers: [{"))).toEqual([true, false, true]);
    expect(await afterReload(() => rmSync(auth))).toEqual([true, false, true]);
    expect(await afterReload(() => writeFileSync(auth, AUTH.replace("secret-1", "x")))).toEqual([false, false, true]);
  });
});

test("a file is not taken up while it keeps changing", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const [{ auth: file }, seen] = [authFile("old"), []];
  const options = {
    logger: { info() {} },
    metrics: { record() {} },
    intervalMs: 1,
    signal: new AbortController().signal,
  };
  watchFiles({ what: "auth", load: (read) => read(file), onChange: (text) => seen.push(text) }, options);
  for (const text of ["read: sales", "read: sales_eu", "read: sales_eu", "read: sales_eu"]) {
    writeFileSync(file, text);
    vi.advanceTimersByTime(1);
  }
  expect(seen).toEqual(["read: sales_eu"]);
});

test("every Flight method refuses a stranger", async () => {
  const session = sessionOf(await serve(echo, authFile()), "flight");
  const paths = flightMethods(echo).map(({ method }) => `/${methodName(method)}`);
  const statuses = await Promise.all(paths.map((path) => openStream(session, "flight", { path }).status));
  expect(new Set(statuses.map(({ code }) => code))).toEqual(new Set([16]));
});

test("Flight's handshake turns a right password into a bearer token", async () => {
  const session = sessionOf(await serve(echo, authFile()), "flight");
  const logIn = async (password) => {
    const authorization = `Basic ${btoa(`me:${password}`).replace(/=+$/, "")}`;
    const path = "/arrow.flight.protocol.FlightService/Handshake";
    const { stream, status } = openStream(session, "flight", { path, authorization });
    const [headers] = await once(stream.end(), "response");
    return [headers.authorization, (await status).code];
  };
  expect([await logIn("secret-1"), await logIn("wrong")]).toEqual([
    ["Bearer secret-1", 0],
    [undefined, 16],
  ]);
});

test("plain HTTP gets 401, and may give the token as a password", async () => {
  const server = await serve(echo, authFile());
  const ask = (authorization) =>
    post(server.url, "GetCapabilities", "application/json", "{}", { headers: { authorization } });
  const refused = await ask("secret-1");
  expect([refused.status, refused.headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
  expect((await refused.json()).message).toContain('"Bearer", a space');
  expect((await ask("bearer secret-1")).status).toBe(200);
  expect((await ask(`Basic ${btoa("anyone:secret-1")}`)).status).toBe(200);
  expect((await ask(`Basic ${btoa("secret-1:")}`)).status).toBe(401);
  expect(await executeJson(server.url, {})).toMatchObject([{ error: { code: "unauthenticated" } }]);
  const query = "?encoding=json&message=%7B%7D";
  expect((await fetch(`${server.url}/ferry.v1.ExecutorService/GetCapabilities${query}`)).ok).toBe(false);
});

test("a header that passes a caller on must be readable", async () => {
  const headers = { "ferry-caller": "everything" };
  const response = await post((await serve(echo)).url, "Explain", "application/json", "{}", { headers });
  expect(await response.json()).toMatchObject({ code: "invalid_argument" });
});

test("probes need no token and take no large body; reflection and metrics need one", async () => {
  const server = await serve(echo, authFile());
  const health = grpcClient("grpc.health.v1.Health", server.port);
  expect(await unary(health, "Check", {})).toEqual({ status: "SERVING" });
  await expect(unary(health, "Check", { service: "x".repeat(5000) })).rejects.toThrow("RESOURCE_EXHAUSTED");
  expect((await fetch(`${server.url}/readyz`)).status).toBe(200);

  const headers = { authorization: "Bearer secret-3" };
  const metrics = async (init) => (await fetch(`${server.url}/metrics`, init)).status;
  expect([await metrics({}), await metrics({ headers })]).toEqual([401, 200]);
  for (const version of ["v1", "v1alpha"]) {
    const reflection = grpcClient(`grpc.reflection.${version}.ServerReflection`, server.port);
    await expect(duplex(reflection.ServerReflectionInfo(), [{ listServices: "" }])).rejects.toThrow("UNAUTHENTICATED");
    const metadata = new Metadata();
    metadata.set("authorization", headers.authorization);
    expect(await duplex(reflection.ServerReflectionInfo(metadata), [{ listServices: "" }])).toHaveLength(1);
  }
});

test("a program's own check may refuse or fail, and then nothing runs", async () => {
  const { service, callers } = witness();
  const auth = ({ token }) =>
    ({ good: () => ({ name: "me", grants: [{ read: ["*"], write: [] }] }), bad: () => undefined })[token]();
  const server = await serve(service, { auth });
  const codes = [];
  for (const token of ["good", "bad", "crash"])
    codes.push((await outcomeOf(clientOf(server, "flight", { token }))).code);
  expect([codes, callers.length]).toEqual([[undefined, "unauthenticated", "internal"], 1]);
});

test.each([[[]], [undefined]])("a caller whom a program gives the grants %j has none", async (grants) => {
  const { service, callers } = witness();
  await outcomeOf(clientOf(await serve(service, { auth: () => ({ name: "me", grants }) }), "flight", { token: "t" }));
  expect(callers).toEqual([{ name: "me", grants: [{ read: [], write: [] }] }]);
});

describe("an address beyond loopback", () => {
  // The check is called alone, so that no test opens such a port.
  async function warnings(host, rest = {}) {
    const said = [];
    await checkExposure({ host, allowAnonymous: false, logger: { warn: (text) => said.push(text) }, ...rest });
    return said;
  }

  test.each(["0.0.0.0", "::", "", "0", "192.0.2.1"])("%j is refused without authentication", async (host) => {
    await expect(warnings(host)).rejects.toThrow("--allow-anonymous");
  });

  test("is allowed with authentication or by choice, with a warning where one is due", async () => {
    for (const host of ["127.0.0.1", "127.1.2.3", "::1", "::ffff:127.0.0.1", "localhost"])
      expect(await warnings(host)).toEqual([]);
    expect(await warnings("::", { authenticates: true, encrypts: true })).toEqual([]);
    expect(await warnings("::", { authenticates: true })).toEqual([expect.stringContaining("in the clear")]);
    for (const allowAnonymous of [true, undefined]) {
      expect(await warnings("::", { allowAnonymous })).toEqual([expect.stringContaining("every table")]);
    }
  });

  test("allowing anonymous callers does not turn authentication off", async () => {
    const server = await serve(echo, { ...authFile(), allowAnonymous: true });
    expect(await outcomeOf(server.grpc)).toMatchObject({ code: "unauthenticated" });
    expect(server.log[0].msg).toContain("no effect");
  });
});

const one = (lines) => `callers:\n  - name: a\n${lines.map((line) => `    ${line}\n`).join("")}`;
const jwt = (jwks) => `jwt: {issuer: i, audience: a, jwks: "${jwks}"}\ncallers: []`;

test.each([
  [one(["token: secret", "raed: [t]"]), 'line 4: "raed" is not a key here; the nearest is "read"'],
  [one(["secret-9f8e7d: x"]), "line 3: this is not a key here"],
  ["caller: []", 'line 1: "caller" is not a key here; the nearest is "callers"'],
  ["", "the file must hold keys"],
  ["{}", '"callers" is missing'],
  ["callers: [{token: secret}]", 'has no "name"'],
  [one(["read: [t]"]), '"a" has no way to show who it is'],
  [one(["token: secret", "token-file: bob.token"]), 'line 4: "a" has several ways'],
  [one(["token: secret", "token: secret2"]), "line 4: not valid YAML: duplicate key"],
  [one(["token:"]), '"token" is empty'],
  [one(["token: my secret"]), "holds a space"],
  [one(["token: *secret"]), "line 3: text that starts with * is an alias"],
  [one(["token: !secret x"]), "line 3: not valid YAML"],
  [one(['token: "secret\\q"']), "line 3: not valid YAML"],
  [one(["token: secret", "read: [*]"]), 'needs quotes, as in "*"'],
  [one(["token: secret", "write: true"]), '"write" is not a list of tables'],
  [one(["token: secret", "read: a, b"]), '"read" is not a list of tables'],
  [one(["token-file: secret"]), "line 3: the token file does not exist"],
  [one(["token-file: empty"]), "the token is empty"],
  [one(["token-sha256: secret"]), "is not the digest of a token"],
  [one([`token-sha256: ${createHash("sha256").digest("hex")}`]), "is not the digest of a token"],
  [`${AUTH}  - {name: dee, token: secret-3}`, 'line 11: "cy" already has this token'],
  [one(["certificate: a"]), "--tls-client-ca"],
  [one(["claims: {sub: a}"]), 'needs a "jwt" section'],
  ["jwt: {issuer: i, jwks: k}\ncallers: []", '"jwt" has no "audience"'],
  [jwt("http://keys.test/"), "is not a safe URL"],
  [jwt("https://me:secret@keys.test/"), "is not a safe URL"],
  [jwt("bob.token"), "the JWKS file is not valid JSON"],
  [jwt("damaged.json"), "not a set of public keys"],
  [jwt("shared.json"), "not a set of public keys"],
])("the file %j stops the start, and shows no secret", async (text, message) => {
  const { auth } = authFile(text, {
    empty: "\n",
    "damaged.json": '{"keys": [{"kty": "EC"}]}',
    "shared.json": '{"keys": [{"kty": "oct", "k": "secret"}]}',
  });
  const error = await startServer({ service: echo, auth }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "invalid_argument", message: expect.stringContaining(message) });
  expect(error.message).not.toContain("secret");
});

test.each([
  ["JSON with a comment", '{ // ours\n\t"callers": [{"name": "a", "token": "007", "read": ["año"]}]\n}'],
  ["YAML with a BOM and CRLF", `\ufeff${one(["token: 007", "read: año"]).replaceAll("\n", "\r\n")}`],
  ["UTF-16 with an anchor", Buffer.from(`\ufeff${one(["token: 007", "write: &all [año]", "read: *all"])}`, "utf16le")],
])("an auth file in %s", async (_, text) => {
  const { service, callers } = witness();
  await runPlan((await serve(service, { ...authFile(text), client: { token: "007" } })).grpc, "{}");
  expect(callers).toMatchObject([{ name: "a", grants: [{ read: ["año"] }] }]);
});
