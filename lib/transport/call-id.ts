import { randomUUID } from "node:crypto";
import { FerryError, quoted } from "../base/error.js";

/** Names a call in a request and in its response. */
export const CALL_ID_HEADER = "ferry-call-id";

export const isCallId = (text: unknown): text is string => typeof text === "string" && /^[\w-]{8,64}$/.test(text);

/** Twelve hexadecimal digits. UUIDs come from a buffer of random bytes, which makes them cheaper than `randomBytes`. */
export const newCallId = (): string => randomUUID().slice(-12);

export function checkedCallId(text: unknown): string {
  if (isCallId(text)) return text;
  throw new FerryError({
    code: "invalid_argument",
    problem: `${quoted(String(text))} cannot be the id of a call`,
    remedy: 'give one of 8 to 64 letters, digits, "-" and "_"',
  });
}
