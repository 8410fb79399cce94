// How the console's files are served. test/integration/console-*.test.ts drive the page.
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { echo, serve } from "./fakes.js";

/** Unlike `fetch`, it sends the path and the host as they are written. */
const get = ({ port }, path, options = {}) =>
  new Promise((resolve, reject) => {
    request({ host: "127.0.0.1", port, path, agent: false, ...options }, async (response) =>
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    )
      .on("error", reject)
      .end();
  });

test("the page and all that it names are served, under a policy that allows only this server", async () => {
  const server = await serve(echo);
  const page = await get(server, "/console/");
  const sheet = await get(server, "/console/console.css");
  const named = [...`${page.body}${sheet.body}`.matchAll(/(?:href=|src=|url\()"(.*?)"/g)].map(([, name]) => name);
  expect(named.sort()).toEqual(["console.css", "console.mjs", "icon.svg", "mono.woff2", "sans.woff2"]);
  for (const name of ["", ...named]) {
    const { status, headers } = await get(server, `/console/${name}`, { method: "HEAD" });
    expect([status, headers["x-content-type-options"]], name).toEqual([200, "nosniff"]);
    const policy = Object.fromEntries(headers["content-security-policy"].split("; ").map((rule) => rule.split(" ")));
    expect(policy).toMatchObject({ "default-src": "'none'", "frame-ancestors": "'none'", "trusted-types": "'none'" });
    expect(new Set(Object.values(policy))).toEqual(new Set(["'none'", "'self'", "'script'"]));
  }
  expect((await get(server, "/console/licenses.txt")).body).toMatch(/^== preact .*\(MIT\)\n\n.*MIT/m);
});

test("a browser that has a file is told so, and one without the last slash is sent on", async () => {
  const server = await serve(echo);
  const { etag } = (await get(server, "/console/")).headers;
  expect(await get(server, "/console/", { headers: { "if-none-match": etag } })).toMatchObject({
    status: 304,
    body: "",
  });
  expect((await get(server, "/console/icon.svg", { headers: { "if-none-match": etag } })).status).toBe(200);
  expect(await get(server, "/console")).toMatchObject({ status: 302, headers: { location: "console/" } });
});

test("nothing else can be read or sent there", async () => {
  const server = await serve(echo);
  for (const path of ["/console/../../package.json", "/console/%2e%2e/cli/main.js", "/console/.stamp", "/consoles"])
    expect((await get(server, path)).status, path).toBe(404);
  expect((await get(server, "/console/", { method: "POST" })).status).toBe(405);
});

test("it answers only to the server's own names, unless callers are authenticated", async () => {
  const headers = { host: "other.example" };
  const refused = await get(await serve(echo), "/console/", { headers });
  expect(refused).toMatchObject({ status: 403, body: expect.stringContaining("--allowed-host") });
  expect((await get(await serve(echo, { allowedHosts: [headers.host] }), "/console/", { headers })).status).toBe(200);
  expect((await get(await serve(echo, { auth: () => undefined }), "/console/", { headers })).status).toBe(200);
});

test("it can be turned off", async () => {
  const server = await serve(echo, { disableConsole: true });
  for (const path of ["/console", "/console/", "/console/console.mjs"])
    expect(await get(server, path)).toMatchObject({ status: 404, body: expect.stringContaining("--disable-console") });
});
