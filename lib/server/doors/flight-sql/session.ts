// Flight's sessions. The one option, a catalog, lives in the client's cookie, so that any replica knows it.
import type { OutgoingHttpHeaders } from "node:http2";
import querystring from "node:querystring";
import { FerryError, quoted } from "../../../base/error.js";
import { unknownName } from "../../../frontend/binder/mistakes.js";
import * as flight from "../../../gen/arrow/flight/protocol/flight_pb.js";
import { NAMES_ONLY } from "../../../transport/selection.js";
import type { BoundedService } from "../../calls/bounded.js";
import type { ServerCall } from "../../calls/call.js";
import { decode, encode } from "./messages.js";

export type SendHeaders = (headers: OutgoingHttpHeaders) => void;

const COOKIE = "ferry_catalog";

const cookieOf = ({ facts }: ServerCall): string | undefined =>
  new RegExp(`(?:^|;)\\s*${COOKIE}=([^;\\s]*)`).exec(facts.headers.cookie?.toString() ?? "")?.[1];

const keeping = (catalog: string): OutgoingHttpHeaders => ({
  "set-cookie": `${COOKIE}=${querystring.escape(catalog)}`,
});

/** Empty if the session has none. */
export const catalogOf = (call: ServerCall): string => querystring.unescape(cookieOf(call) ?? "");

/** The driver in Go, which also serves Python, R and C. */
const isAdbc = ({ facts }: ServerCall): boolean =>
  facts.headers["user-agent"]?.toString().startsWith("ADBC Flight SQL Driver") ?? false;

/** ADBC drops cookies unless it is told to keep them. It makes a call as it connects, so later ones show which it does. */
export function offerCookie(call: ServerCall, sendHeaders: SendHeaders): void {
  if (isAdbc(call) && cookieOf(call) === undefined) sendHeaders(keeping(""));
}

/** Those with a table that the caller may see. */
export async function catalogsOf(service: BoundedService, call: ServerCall): Promise<string[]> {
  const { tables } = await service.getCapabilities({ ...call.options(), select: NAMES_ONLY });
  return [...new Set(tables.map(({ sourceId }) => sourceId))];
}

function catalogIn(name: string, { optionValue }: flight.SessionOptionValue): string {
  if (name === "catalog" && optionValue.case === "stringValue") return optionValue.value;
  if (name === "catalog" && optionValue.case === undefined) return "";
  throw new FerryError({
    code: "invalid_argument",
    problem: name === "catalog" ? "the catalog is not given as text" : `there is no session option ${quoted(name)}`,
    remedy: 'set only "catalog", to the name of a source, and write a schema before the names of its tables',
  });
}

/** A bad option fails the call, since drivers show nothing of the reason that a result could give. */
export async function setSessionOptions(
  service: BoundedService,
  call: ServerCall,
  request: Uint8Array,
  sendHeaders: SendHeaders,
): Promise<Uint8Array> {
  const { sessionOptions } = decode(flight.SetSessionOptionsRequestSchema, request, { what: "the action's body" });
  const [catalog] = Object.entries(sessionOptions).map(([name, value]) => catalogIn(name, value));
  if (catalog && isAdbc(call) && cookieOf(call) === undefined) {
    throw new FerryError({
      code: "failed_precondition",
      problem: "the session is kept in a cookie, and this connection drops cookies",
      remedy: "set the database option adbc.flight.sql.rpc.with_cookie_middleware to true",
    });
  }
  const known = catalog ? await catalogsOf(service, call) : [];
  if (catalog && !known.includes(catalog))
    throw unknownName("catalog", catalog, known, "name a source that has a table");
  if (catalog !== undefined) sendHeaders(keeping(catalog));
  return encode(flight.SetSessionOptionsResultSchema, {});
}

export function getSessionOptions(call: ServerCall): Uint8Array {
  const value = catalogOf(call);
  const catalog = { optionValue: { case: "stringValue", value } } as const;
  return encode(flight.GetSessionOptionsResultSchema, value ? { sessionOptions: { catalog } } : {});
}

export function closeSession(sendHeaders: SendHeaders): Uint8Array {
  sendHeaders(keeping(""));
  return encode(flight.CloseSessionResultSchema, { status: flight.CloseSessionResult_Status.CLOSED });
}
