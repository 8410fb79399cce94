// The messages that a server sends, other than rows.
import type { FerryError } from "../../../../base/error.js";
import type { PgType } from "../../../../frontend/binder/pg-types.js";
import { sqlStateOf } from "../sqlstate.js";
import type { Sink } from "./sink.js";

const TYPES = {
  authentication: "R",
  backendKeyData: "K",
  bindComplete: "2",
  closeComplete: "3",
  commandComplete: "C",
  copyData: "d",
  copyDone: "c",
  copyOutResponse: "H",
  emptyQueryResponse: "I",
  errorResponse: "E",
  negotiateProtocolVersion: "v",
  noData: "n",
  noticeResponse: "N",
  parameterDescription: "t",
  parameterStatus: "S",
  parseComplete: "1",
  portalSuspended: "s",
  readyForQuery: "Z",
  rowDescription: "T",
} as const;

export function reply(out: Sink, name: keyof typeof TYPES, body?: () => unknown): void {
  const start = out.beginMessage(TYPES[name]);
  body?.();
  out.endMessage(start);
}

export interface ResultColumn {
  readonly name: string;
  readonly type: PgType;
  readonly modifier: number;
}

/** A client gives no format for all text, one for all columns or values, or one for each. */
export const isBinaryAt = (formats: readonly boolean[], i: number): boolean =>
  formats[formats.length === 1 ? 0 : i] ?? false;

export function writeColumns(
  out: Sink,
  columns: readonly ResultColumn[] | undefined,
  formats: readonly boolean[],
): void {
  if (columns === undefined) {
    reply(out, "noData");
    return;
  }
  reply(out, "rowDescription", () => {
    out.int16(columns.length);
    for (const [i, { name, type, modifier }] of columns.entries()) {
      // The zeros say that it is no table's column.
      out.string(name).int32(0).int16(0).int32(type.oid).int16(type.size).int32(modifier);
      out.int16(Number(isBinaryAt(formats, i)));
    }
  });
}

/** The text that an error's line and column refer to, and the characters of the client's message before that. */
export interface Place {
  readonly sql: string;
  readonly offset: number;
}

/** Counts characters from 1. */
function positionOf({ path }: FerryError, { sql, offset }: Place): number | undefined {
  const [, line, column] = /^line (\d+), column (\d+)$/.exec(path) ?? [];
  if (line === undefined) return undefined;
  const earlierLines = sql.split(/(?<=\n|\r(?!\n))/, Number(line) - 1).join("");
  return offset + [...earlierLines].length + Number(column);
}

function hintOf({ remedy }: FerryError): string | undefined {
  // The usual remedy for an incomplete plan names a field that SQL does not have.
  if (remedy.includes("require_complete"))
    return "Change the statement, or send it with ferry sql, which runs the rest.";
  return remedy ? `${remedy.charAt(0).toUpperCase()}${remedy.slice(1)}.` : undefined;
}

export function writeError(
  out: Sink,
  error: FerryError,
  { severity, place }: { severity: "ERROR" | "FATAL" | "WARNING"; place?: Place | undefined },
): void {
  const fields = {
    S: severity,
    V: severity,
    C: sqlStateOf(error),
    M: error.problem,
    D: error.reasons.map(({ message }) => message).join("\n"),
    H: hintOf(error),
    P: place && positionOf(error, place),
  };
  reply(out, severity === "WARNING" ? "noticeResponse" : "errorResponse", () => {
    for (const [code, value] of Object.entries(fields)) if (value) out.ascii(code).string(String(value));
    out.byte(0);
  });
}
