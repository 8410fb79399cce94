import { FerryError } from "../base/error.js";

/**
 * What a caller may use. Each entry is `TABLE`, `SOURCE.TABLE` or `SOURCE.SCHEMA.TABLE`, in which `*` stands for any
 * text. Case counts. Plain data, so that it can travel with a call.
 */
export interface Grants {
  readonly read: readonly string[];
  /** The tables that may be created, changed or dropped. A write can return rows, so it needs `read` too. */
  readonly write: readonly string[];
}

/** The identity and grants that a server established for a call. */
export interface Caller {
  readonly name: string;
  /** A table is granted only if every entry grants it: a caller that acts for another has the grants of both. */
  readonly grants: readonly Grants[];
  /** The name that the caller claims to act for. It is not verified, so use it only in logs and messages. */
  readonly actsFor?: string | undefined;
  /** Whether it may see and cancel the calls of others. */
  readonly isOperator?: boolean | undefined;
  /** Tells whose a call is, where two callers may have one name. The name unless given. */
  readonly identity?: string | undefined;
}

/** Carries the caller that a call is made for. It can only narrow grants, so a server takes it from anyone. */
export const CALLER_HEADER = "ferry-caller";

/** HTTP/2 peers break off a call whose headers pass 64 KiB, which would look like a server that is down. */
const MAX_HEADER_BYTES = 32 * 1024;

/** The value of `CALLER_HEADER`: JSON in base64url. */
export function encodeCaller({ name, grants, actsFor }: Caller): string {
  const header = Buffer.from(JSON.stringify({ name: actsFor ?? name, grants })).toString("base64url");
  if (header.length <= MAX_HEADER_BYTES) return header;
  throw new FerryError({
    code: "resource_exhausted",
    problem: `the caller's grants take ${header.length} bytes, and at most ${MAX_HEADER_BYTES} can be passed on`,
    remedy: "grant its tables by fewer names, with *",
  });
}

/**
 * The caller whose grants hold for a call: the one that the server authenticated, if any, narrowed by `CALLER_HEADER`.
 * A header that cannot be read fails the call, since ignoring it would widen the grants.
 */
export function narrowCaller(authenticated: Caller | undefined, header: unknown): Caller | undefined {
  if (header === undefined || header === null) return authenticated;
  const { name, grants } = decodeCaller(header);
  return {
    name: authenticated?.name ?? "anonymous",
    grants: [...(authenticated?.grants ?? []), ...grants],
    actsFor: name.slice(0, MAX_NAME_LENGTH),
    identity: authenticated?.identity,
  };
}

const MAX_NAME_LENGTH = 256;

const isNames = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((name) => typeof name === "string");

/** A field that this release does not know may be a further restriction, so it is not skipped. */
const isGrants = (value: Partial<Grants> | null): boolean =>
  isNames(value?.read) && isNames(value.write) && Object.keys(value).length === 2;

function decodeCaller(header: unknown): Caller {
  try {
    // Two headers arrive joined by a comma, and a lenient decoder would read only the first.
    const text = /^[\w-]+$/.test(String(header)) ? Buffer.from(String(header), "base64url").toString() : "";
    const { name, grants } = JSON.parse(text);
    if (typeof name === "string" && grants.every(isGrants)) return { name, grants };
  } catch {
    // Refused below, like any other shape.
  }
  throw new FerryError({
    code: "invalid_argument",
    problem: `the ${CALLER_HEADER} header cannot be read`,
    remedy: 'send it once, as {"name": …, "grants": [{"read": […], "write": […]}]} in base64url, or leave it out',
  });
}
