// Serves the web console's built files. They hold no data, so they need no token: the page asks for one.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { FerryError } from "../../../base/error.js";
import { PACKAGE_DIR } from "../../../base/package.js";
import type { HttpRequest, HttpResponse } from "../../net/listener.js";
import { pathOf, reply } from "./probes.js";

const PREFIX = "/console/";
const FOLDER = join(PACKAGE_DIR, "dist/console");

/** A request is only ever looked up here, so no path can lead to another file. */
const TYPES: ReadonlyMap<string, string> = new Map([
  ["index.html", "text/html; charset=utf-8"],
  ["console.mjs", "text/javascript; charset=utf-8"],
  ["console.css", "text/css; charset=utf-8"],
  ["icon.svg", "image/svg+xml"],
  ["sans.woff2", "font/woff2"],
  ["mono.woff2", "font/woff2"],
  ["licenses.txt", "text/plain; charset=utf-8"],
]);

const POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  // With no policy to make them, the browser refuses every assignment of markup, such as to innerHTML.
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const HEADERS = {
  "content-security-policy": POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  // Asked for anew at each load, so that an upgrade shows at once.
  "cache-control": "no-cache",
};

interface BuiltFile {
  readonly bytes: Buffer;
  readonly etag: string;
}

const loaded = new Map<string, BuiltFile>();

async function builtFile(name: string): Promise<BuiltFile> {
  let file = loaded.get(name);
  if (file === undefined) {
    const bytes = await readFile(join(FOLDER, name));
    file = { bytes, etag: `"${createHash("sha256").update(bytes).digest("base64url")}"` };
    loaded.set(name, file);
  }
  return file;
}

export const isConsolePath = (path: string): boolean => `${path}/`.startsWith(PREFIX);

/** `checkHost` throws unless the request was addressed to this server. */
export async function answerConsole(
  request: HttpRequest,
  response: HttpResponse,
  checkHost: () => void,
): Promise<void> {
  for (const [header, value] of Object.entries(HEADERS)) response.setHeader(header, value);
  try {
    checkHost();
    await answer(request, response);
  } catch (error) {
    if (error instanceof FerryError) reply(request, response, 403, error.message);
    else reply(request, response, 500, "the console's files cannot be read: install or build Ferry again");
  }
}

async function answer(request: HttpRequest, response: HttpResponse): Promise<void> {
  if (request.method !== "GET" && request.method !== "HEAD") {
    response.setHeader("allow", "GET, HEAD");
    return reply(request, response, 405, "the console has only files to GET");
  }
  const path = pathOf(request);
  if (!path.startsWith(PREFIX)) {
    // Relative, so that it also holds behind a proxy that adds a prefix.
    response.setHeader("location", "console/");
    return reply(request, response, 302, `the console is at ${PREFIX}`);
  }
  const name = path.slice(PREFIX.length) || "index.html";
  const type = TYPES.get(name);
  if (type === undefined) return reply(request, response, 404, `not found: the console is at ${PREFIX}`);
  const { bytes, etag } = await builtFile(name);
  request.resume();
  response.setHeader("content-type", type);
  response.setHeader("etag", etag);
  if (request.headers["if-none-match"] === etag) response.statusCode = 304;
  if (response.statusCode === 304 || request.method === "HEAD") response.end();
  else response.end(bytes);
}
