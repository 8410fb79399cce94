import { create } from "@bufbuild/protobuf";
import { widthOf } from "../lib/base/width.js";
import { SECTIONS } from "../lib/capabilities/dialect.js";
import { differences, type Row } from "../lib/capabilities/differences.js";
import { readSide, type Side } from "../lib/capabilities/side.js";
import { type Capabilities, CapabilitiesSchema } from "../lib/gen/ferry/v1/capabilities_pb.js";
import type { Agreement } from "../lib/gen/ferry/v1/negotiator_pb.js";
import { counted, type Paint, printable } from "./terminal.js";

/** A longer cell is wrapped. */
const CELL_WIDTH = 44;

export interface NamedSide {
  readonly name: string;
  readonly capabilities: Capabilities;
}

const commonOf = ({ common = create(CapabilitiesSchema) }: Agreement): Side => readSide(common, "the agreement");

function commonCounts({ dialect }: Side): string {
  const size = (suffix: string): number =>
    SECTIONS.filter((section) => section.endsWith(suffix)).reduce(
      (sum, section) => sum + (dialect?.[section].size ?? 0),
      0,
    );
  return ["relation", "expression", "type", "function"].map((noun) => counted(size(`${noun}s`), noun)).join(", ");
}

/** An agreement in a few lines. */
export function agreementLines(agreement: Agreement): string[] {
  const { sourceId, refusal, wireProfile, fingerprint, consumerLacks } = agreement;
  if (refusal) return [`${sourceId}: no agreement: ${refusal}`];
  const common = commonOf(agreement);
  const relations = consumerLacks.filter(({ section, parts }) => section === "relations" && parts.length === 0);
  const functions = consumerLacks.filter(({ section, parts }) => section.endsWith("functions") && parts.length === 0);
  const lacks = [
    ...relations.map(({ name }) => name),
    ...(functions.length > 0 ? [counted(functions.length, "function")] : []),
  ];
  const tables = common.tables.map(
    ({ name, rows }) => name.join(".") + (rows === undefined ? "" : ` (${counted(rows, "row")})`),
  );
  return [
    `${sourceId}: ${wireProfile}, fingerprint ${fingerprint.slice(0, 12)}`,
    `  tables     ${tables.join(", ") || "none"}`,
    `  in common  ${commonCounts(common)}`,
    `  it lacks   ${lacks.join(", ") || "nothing that the producer runs"}`,
  ];
}

function wrap(text: string): string[] {
  const lines = [""];
  for (const word of printable(text).split(" ")) {
    const last = lines.at(-1) as string;
    if (last && widthOf(`${last} ${word}`) > CELL_WIDTH) lines.push(word);
    else lines[lines.length - 1] = last ? `${last} ${word}` : word;
  }
  return lines;
}

/** Two sides next to each other: what they share as counts, and each thing in which they differ. */
export function diffText(left: NamedSide, right: NamedSide, agreement: Agreement, paint: Paint): string {
  const sides = [left, right].map(({ name, capabilities }) => readSide(capabilities, name)) as [Side, Side];
  const groups = differences(sides, [agreement.consumerLacks, agreement.producerLacks]);
  const heading: Row = ["", `only ${left.name}`, `only ${right.name}`];
  const all = [heading, ...groups.flatMap(([, rows]) => rows)];
  const widths = [0, 1].map((i) => Math.max(...all.flatMap((row) => wrap(row[i] ?? "").map((line) => widthOf(line)))));
  const lines = (row: Row): string[] => {
    const cells = row.map(wrap);
    const pad = (text: string, i: number): string => text + " ".repeat(Math.max(0, (widths[i] ?? 0) - widthOf(text)));
    return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) =>
      `  ${cells.map((cell, i) => pad(cell[line] ?? "", i)).join("  ")}`.trimEnd(),
    );
  };
  const shared = [agreement.wireProfile, commonCounts(commonOf(agreement))].filter(Boolean).join(", ");
  const verdict = agreement.refusal ? `They cannot work together: ${agreement.refusal}.` : `In common: ${shared}.`;
  const table = groups.flatMap(([title, rows]) => [paint("bold", title), ...rows.flatMap(lines)]);
  const body =
    table.length === 0 ? ["They do not differ."] : ["", ...lines(heading).map((line) => paint("bold", line)), ...table];
  return `${[printable(verdict), ...body].join("\n")}\n`;
}
