// What two sides differ in, as rows of a table.
import { grouped } from "../base/display.js";
import { LimitsSchema } from "../gen/ferry/v1/capabilities_pb.js";
import type { Gap } from "../gen/ferry/v1/negotiator_pb.js";
import { SECTIONS } from "./dialect.js";
import type { Side } from "./side.js";
import { rangesText } from "./wire-support.js";

export type Row = readonly [what: string, left: string, right: string];

export interface NameParts {
  readonly base: string;
  /** The extension, which for a standard one is just its topic. */
  readonly library: string;
  /** A function's argument types. */
  readonly signature: string | undefined;
}

export function nameParts(section: string, extension: string, name: string): NameParts {
  const [base = "", signature] = section.endsWith("functions") ? name.split(":") : [name];
  return { base, signature, library: extension.replace(/^extension:io\.substrait:functions_/, "") };
}

/** One row a name, with what only the left side has and what only the right side has. A function's signatures share one. */
function gapRows(section: string, sides: readonly [readonly Gap[], readonly Gap[]]): Row[] {
  const rows = new Map<string, [string[], string[]]>();
  for (const [side, gaps] of sides.entries()) {
    for (const { name, extension, parts } of gaps.filter((gap) => gap.section === section)) {
      const { base, library, signature } = nameParts(section, extension, name);
      const what = library ? `${base} (${library})` : base;
      const row = rows.get(what) ?? [[], []];
      rows.set(what, row);
      const whole = signature === undefined ? "yes" : signature || "()";
      const partly = `${signature === undefined ? "" : `${whole} `}with ${parts.join("; ")}`;
      row[side as 0 | 1].push(parts.length === 0 ? whole : partly);
    }
  }
  const cell = (items: string[]): string => items.join(", ") || "-";
  return [...rows].sort(([a], [b]) => (a < b ? -1 : 1)).map(([what, [left, right]]) => [what, cell(left), cell(right)]);
}

function settingRows(left: Side, right: Side): Row[] {
  const row = (what: string, value: (side: Side) => string | undefined): Row[] =>
    value(left) === value(right) ? [] : [[what, value(left) ?? "not declared", value(right) ?? "not declared"]];
  const limit = (name: string) => (side: Side) => {
    const value: number | bigint | undefined = Reflect.get(side.limits ?? {}, name);
    return value ? grouped(value) : undefined;
  };
  return [
    ...row("releases", ({ releases }) => releases && rangesText(releases)),
    ...LimitsSchema.fields.flatMap(({ name, localName }) => row(name, limit(localName))),
  ];
}

/** The groups in which the sides differ. `only` has what the left side alone has, and what the right side alone has. */
export const differences = (
  sides: readonly [Side, Side],
  only: readonly [readonly Gap[], readonly Gap[]],
): (readonly [title: string, rows: Row[]])[] =>
  [
    ["wire and limits", settingRows(...sides)] as const,
    ...SECTIONS.map((section) => [section.replace("_", " "), gapRows(section, only)] as const),
  ].filter(([, rows]) => rows.length > 0);
