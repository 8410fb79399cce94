// The parts of a picture, each drawn by itself so that the layout knows its size.

import type { Reason } from "../../lib/base/error.js";
import { shorten, wrap } from "../../lib/base/width.js";
import type { PlanNode } from "../../lib/gen/ferry/v1/executor_pb.js";
import type { Card, Fold } from "../../lib/planner/explain/cards.js";
import { about, counted, printable } from "../terminal.js";
import { CELL, element, LINE, pixels, type Shape, text, tooltip } from "./svg.js";

const PAD = 12;
const GAP = 2 * CELL;
const RADIUS = 8;
const BAND = 28;
const ROW_PAD = 7;
/** From the top of a line to its baseline. */
const ASCENT = 12.5;
const NAME_CELLS = 28;
const DETAIL_CELLS = 40;
const MAX_LINES = 3;
const MAX_REASONS = 3;

export const nameText = (name: string): string => shorten(printable(name), NAME_CELLS);

const widest = (texts: readonly string[]): number => Math.max(0, ...texts.map(pixels));

interface Row {
  readonly operator: string;
  readonly detail: readonly string[];
  readonly estimate: string;
  /** Lines under the detail, with their class. */
  readonly notes: readonly (readonly [line: string, style: string])[];
  readonly whole: string;
}

function foldRow({ relations, reasons }: Fold): Row {
  const whole = `${counted(relations, "more relation")}${reasons > 0 ? `, with ${counted(reasons, "reason")}` : ""}`;
  return { operator: "…", detail: [], estimate: "", notes: [[whole, "soft"]], whole: `${whole}: see --format text` };
}

function nodeRow({ operator, detail, estimatedRows, rule, reasons: own }: PlanNode, reasons: readonly Reason[]): Row {
  const messages = own.map((index) => reasons[index]?.message ?? "");
  const more = messages.length - MAX_REASONS;
  const why = [...messages.slice(0, MAX_REASONS), ...(more > 0 ? [`and ${counted(more, "more reason")}`] : [])];
  return {
    operator: nameText(operator),
    detail: detail ? wrap(printable(detail), DETAIL_CELLS, MAX_LINES) : [],
    estimate: estimatedRows === undefined ? "" : about(estimatedRows),
    notes: [
      ...(rule ? [[`added by the rule ${nameText(rule)}`, "soft"] as const] : []),
      ...why.flatMap((message) =>
        wrap(printable(message), DETAIL_CELLS + 4, MAX_LINES).map(
          (line, i) => [`${i === 0 ? "▸" : " "} ${line}`, "why"] as const,
        ),
      ),
    ],
    whole: [`${operator} ${detail}`.trim(), ...messages].join("; "),
  };
}

export interface CardLook {
  readonly colour: string;
  /** Where it runs, and as what. Only the first card of a fragment or a residual says so. */
  readonly heading: readonly [place: string, part: string] | undefined;
}

export function cardShape(card: Card, reasons: readonly Reason[], { colour, heading }: CardLook): Shape {
  const rows = card.rows.map((row) => ("operator" in row ? nodeRow(row, reasons) : foldRow(row)));
  const [place = "", part = ""] = heading?.map(nameText) ?? [];
  const detailX = PAD + widest(rows.map(({ operator }) => operator)) + GAP;
  const estimates = widest(rows.map(({ estimate }) => estimate));
  const details = widest(rows.flatMap(({ detail, notes }) => (detail.length ? detail : (notes[0]?.slice(0, 1) ?? []))));
  const notes = widest(rows.flatMap((row) => row.notes.map(([line]) => line)));
  const body = detailX + Math.max(details + (estimates && GAP + estimates), notes);
  const width = Math.ceil(Math.max(body, PAD + pixels(place + part) + GAP) + PAD);

  let y = heading ? BAND : 0;
  const drawn = rows.map(({ operator, detail, estimate, notes, whole }, i) => {
    const top = y;
    const baseline = y + ROW_PAD + ASCENT;
    const lines = [...detail.map((line) => [line, undefined] as const), ...notes];
    y += 2 * ROW_PAD + LINE * Math.max(lines.length, 1);
    return element(
      "g",
      {},
      tooltip(whole),
      ...(i > 0 ? [element("path", { d: `M0 ${top}H${width}`, stroke: colour, "stroke-opacity": "0.25" })] : []),
      text(operator, { x: PAD, y: baseline, class: "bold" }),
      ...lines.map(([line, style], n) => text(line, { x: detailX, y: baseline + n * LINE, class: style })),
      ...(estimate ? [text(estimate, { x: width - PAD, y: baseline, class: "soft end" })] : []),
    );
  });
  const corner = `a${RADIUS} ${RADIUS} 0 0 1 ${RADIUS}`;
  const band = [
    element("path", {
      d: `M0 ${BAND}V${RADIUS}${corner} -${RADIUS}H${width - RADIUS}${corner} ${RADIUS}V${BAND}Z`,
      fill: colour,
    }),
    text(place, { x: PAD, y: 18.5, class: "band bold" }),
    text(part, { x: width - PAD, y: 18.5, class: "band end" }),
  ];
  const frame = element("rect", { width, height: y, rx: RADIUS, fill: colour, "fill-opacity": "0.08", stroke: colour });
  return { width, height: y, markup: [frame, ...(heading ? band : []), ...drawn].join("\n") };
}

/** A rounded label that hides the line behind it. Its first line is the bold one. */
export function labelShape(lines: readonly string[], colour: string): Shape {
  const width = Math.ceil(widest(lines) + 2 * PAD);
  const height = lines.length * LINE + 10;
  const box = { width, height, rx: (LINE + 10) / 2 };
  const markup = [
    element("rect", { ...box, class: "page" }),
    element("rect", { ...box, fill: "none", stroke: colour }),
    ...lines.map((line, i) =>
      text(line, { x: width / 2, y: 5 + ASCENT + i * LINE, class: i === 0 ? "middle bold" : "middle soft" }),
    ),
  ];
  return { width, height, markup: markup.join("\n") };
}
