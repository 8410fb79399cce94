// Text and figures as people read them.

// Control characters, line and paragraph separators, and the marks that reverse the direction of text.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Escapes control characters as JSON does, so that untrusted text is one line and cannot control the terminal. */
export const printable = (text: string): string =>
  text.replace(UNPRINTABLE, (c) => SHORT_ESCAPES[c] ?? `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** As `printable`, keeping line feeds. */
export const printableLines = (text: string): string => text.split("\n").map(printable).join("\n");

/** The start of a text, as a copy. A slice would keep all of the original in memory. */
export const excerpt = (text: string, maxLength: number): string =>
  Buffer.from(text.length > maxLength ? `${text.slice(0, maxLength)}…` : text).toString();

export type Style = "bold" | "dim" | "red" | "green" | "yellow";
export type Paint = (style: Style, text: string) => string;

export const plain: Paint = (_style, text) => text;

export const grouped = (count: number | bigint): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number | bigint, noun: string): string =>
  `${grouped(count)} ${noun}${Number(count) === 1 ? "" : "s"}`;

/** An estimate, to two digits. */
export const about = (count: bigint): string => `~${grouped(BigInt(Number(Number(count).toPrecision(2))))}`;

const BYTE_UNITS = ["kB", "MB", "GB", "TB"];

export function sized(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  // The margin keeps 999,990 from becoming 1000.0 kB.
  const power = Math.min(Math.floor(Math.log10(bytes * 1.000051) / 3), BYTE_UNITS.length);
  return `${(bytes / 1000 ** power).toFixed(1)} ${BYTE_UNITS[power - 1]}`;
}

export const timed = (milliseconds: number): string =>
  milliseconds < 1000
    ? `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`
    : `${(milliseconds / 1000).toFixed(1)} s`;
