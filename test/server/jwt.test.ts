import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { NotStarted } from "../../lib/transport/service.js";
import { tempFolder } from "../support/processes.js";
import { serve } from "./fakes.js";
import { clientOf, eventually, outcomeOf, TRANSPORTS, witness } from "./guarded.js";

async function signer(kid) {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const sign = (claims = {}) =>
    new SignJWT(claimsOf(claims)).setProtectedHeader({ alg: "ES256", kid }).sign(privateKey);
  return { sign, jwks: JSON.stringify({ keys: [{ ...(await exportJWK(publicKey)), kid }] }) };
}

const inSeconds = (seconds) => Math.floor(Date.now() / 1000) + seconds;
const claimsOf = (claims) => ({
  iss: "issuer",
  aud: "ferry",
  sub: "ada",
  exp: inSeconds(86_400),
  groups: ["eu"],
  ...claims,
});
const [ours, next, forger] = await Promise.all(["1", "2", "1"].map(signer));

async function guardedBy(jwks, transport = "grpc") {
  const auth = `jwt: {issuer: issuer, audience: ferry, jwks: "${jwks}"}
callers:
  - {name: europe, claims: {groups: eu}, read: ["eu.*"]}
  - {name: loaders, claims: {scope: load, verified: true}, read: [staging], write: [staging]}
  - {name: entra, claims: {scp: Tables.Read}, read: [entra]}
  - {name: both, claims: {scp: a b}, read: [both]}
  - {name: realm, claims: {realm_access.roles: analyst}, read: [realm]}
  - {name: client, claims: {resource_access: {ferry.prod: {roles: analyst}}}, read: [client]}
  - {name: auth0, claims: {"https://example.com/roles": analyst}, read: [auth0]}`;
  const dir = tempFolder({ "auth.yaml": auth, "keys.json": ours.jwks });
  const { service, callers } = witness();
  const server = await serve(service, { auth: join(dir, "auth.yaml"), reloadMs: 5 });
  let token;
  const client = clientOf(server, transport, { token: () => token });
  const call = async (signed) => {
    token = await signed;
    return outcomeOf(client);
  };
  return { dir, callers, call, log: server.log };
}

function skip(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => vi.useRealTimers());
}

test.each([
  [{ scp: "User.Read Tables.Read" }, "entra"],
  [{ scp: ["Tables.Read"] }, "entra"],
  [{ scp: "Tables.ReadWrite" }, undefined],
  [{ scp: "b c a" }, "both"],
  [{ scp: "a" }, undefined],
  [{ realm_access: { roles: ["offline_access", "analyst"] } }, "realm"],
  [{ realm_access: { roles: "guest analyst" } }, undefined],
  [{ realm_access: [{ roles: "analyst" }], roles: "analyst" }, undefined],
  [{ resource_access: { "ferry.prod": { roles: ["analyst"] } } }, "client"],
  [{ resource_access: { other: { roles: ["analyst"] }, "ferry.prod": null } }, undefined],
  [{ "https://example.com/roles": ["analyst"] }, "auth0"],
])("the claims %j are granted %s", async (claims, table) => {
  const { call, callers } = await guardedBy("keys.json");
  const { code } = await call(ours.sign({ groups: undefined, ...claims }));
  expect(code ?? callers[0].grants[0].read).toEqual(table ? [table] : "permission_denied");
});

test.each(["{realm_access: {}}", "&self {realm_access: *self}"])("the claims %s stop the start", async (claims) => {
  const file = `jwt: {issuer: i, audience: a, jwks: keys.json}\ncallers: [{name: all, claims: ${claims}}]`;
  const auth = join(tempFolder({ "auth.yaml": file, "keys.json": ours.jwks }), "auth.yaml");
  await expect(serve(witness().service, { auth })).rejects.toThrow('line 2: "realm_access" is empty');
});

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("a token has the grants of every entry whose claims it has", async () => {
    const { call, callers } = await guardedBy("keys.json", transport);
    await call(ours.sign({ scope: "load" }));
    await call(ours.sign({ scope: "openid load", verified: true }));
    await call(ours.sign({ sub: undefined, groups: "eu" }));
    expect(callers).toMatchObject([
      { name: "ada", grants: [{ read: ["eu.*"], write: [] }] },
      { name: "ada", grants: [{ read: ["eu.*", "staging"], write: ["staging"] }] },
      { name: "europe", grants: [{ read: ["eu.*"], write: [] }] },
    ]);
    for (const groups of [["europe"], "us eu", [["eu"]], undefined]) {
      expect(await call(ours.sign({ groups }))).toMatchObject({ code: "permission_denied" });
    }
  });

  test("a token that is forged, stale or meant for another is refused", async () => {
    const { call, callers } = await guardedBy("keys.json", transport);
    const withPublicKeyAsSecret = new SignJWT(claimsOf({})).setProtectedHeader({ alg: "HS256", kid: "1" });
    for (const [token, why] of [
      [forger.sign(), "not signed by"],
      [next.sign(), "not signed by"],
      [new UnsecuredJWT(claimsOf({})).encode(), "not signed by"],
      [withPublicKeyAsSecret.sign(Buffer.from(ours.jwks)), "not signed by"],
      ["a.b.c", "not signed by"],
      [ours.sign({ exp: inSeconds(-10) }), "has expired"],
      [ours.sign({ exp: undefined }), '"exp" claim is missing'],
      [ours.sign({ nbf: inSeconds(3600) }), '"nbf" claim'],
      [ours.sign({ aud: "other" }), '"aud" claim'],
      [ours.sign({ iss: "other" }), '"iss" claim'],
    ]) {
      expect(await call(token)).toMatchObject({ code: "unauthenticated", problem: expect.stringContaining(why) });
    }
    expect(callers).toEqual([]);
  });
});

test("a token that was accepted ends with its expiry, and with its key", async () => {
  const { dir, call, callers } = await guardedBy("keys.json");
  const [brief, long] = [await ours.sign({ exp: inSeconds(30) }), await ours.sign()];
  await call(brief);
  await call(long);
  expect(callers).toHaveLength(2);
  skip(40_000);
  expect((await call(brief)).problem).toBe("the token has expired");
  writeFileSync(join(dir, "keys.json"), next.jwks);
  await eventually(async () => expect((await call(long)).code).toBe("unauthenticated"));
  expect(await call(next.sign())).toHaveProperty("summary");
});

test("keys are fetched when needed and sparingly, and outlive an outage of their issuer by an hour", async () => {
  const issuer = { jwks: undefined, fetches: 0 };
  const http = createServer((_, response) => {
    issuer.fetches++;
    response.writeHead(issuer.jwks ? 200 : 500, { connection: "close" }).end(issuer.jwks);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close());
  const { call, log } = await guardedBy(`http://127.0.0.1:${http.address().port}/keys`);
  const outcome = async (key) => [(await call(key.sign())).code ?? "ok", issuer.fetches];

  skip(0);
  expect(await call(ours.sign())).toBeInstanceOf(NotStarted);
  expect(log[0].msg).toBe("the issuer's keys cannot be fetched");
  issuer.jwks = ours.jwks;
  expect(await outcome(ours)).toEqual(["unavailable", 1]);
  skip(6000);
  expect(await outcome(ours)).toEqual(["ok", 2]);
  issuer.jwks = next.jwks;
  expect(await outcome(next)).toEqual(["unauthenticated", 2]);
  skip(6000);
  expect([await outcome(next), await outcome(ours)]).toEqual([
    ["ok", 3],
    ["unauthenticated", 3],
  ]);
  issuer.jwks = undefined;
  skip(1_800_000);
  expect([await outcome(next), await outcome(forger)]).toEqual([
    ["ok", 4],
    ["unavailable", 4],
  ]);
  skip(1_900_000);
  expect(await outcome(next)).toEqual(["unavailable", 5]);
});
