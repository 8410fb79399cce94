// `ferry explain --format svg`. Rows flow upwards, from the tables to the caller.

import { wrap } from "../../lib/base/width.js";
import type { ExplainResponse, PlanNode } from "../../lib/gen/ferry/v1/executor_pb.js";
import { type Card, cardsOf } from "../../lib/planner/explain/cards.js";
import { analysisSentence, verdictOf } from "../../lib/server/statements/explanation-text.js";
import type { Analysis } from "../../lib/server/statements/measures.js";
import { about, counted, sized, timed } from "../terminal.js";
import { type Branch, laidOut } from "./layout.js";
import { cardShape, labelShape, nameText } from "./shapes.js";
import { CELL, element, LINE, NEUTRAL_COLOUR, RESIDUAL_COLOUR, SOURCE_COLOURS, STYLE, text, tooltip } from "./svg.js";

const MARGIN = 28;
const MIN_WIDTH = 480;
const KEY = "Rows flow up. A dashed arrow is a cut, and ~ marks estimated rows.";

const placeOf = (node: PlanNode | undefined): string => (node?.fragment ? nameText(node.sourceId) : "caller");

/** Where a fragment's rows go, and how many. */
function cutLines({ reader }: Card, top: PlanNode, analysis: Analysis | undefined): string[] {
  const route = `${placeOf(top)} → ${placeOf(reader?.top)}`;
  const measure = analysis?.fragments?.find(({ fragment }) => fragment === top.fragment);
  if (measure === undefined) {
    const { estimatedRows: rows } = top;
    return rows === undefined ? [route] : [route, `${about(rows)} ${rows === 1n ? "row" : "rows"}`];
  }
  const { rows, bytes, milliseconds } = measure;
  const facts = [counted(rows, "row"), sized(bytes), ...(milliseconds === undefined ? [] : [timed(milliseconds)])];
  return [route, facts.join(" · ")];
}

function branchesOf({ nodes, header }: ExplainResponse, analysis: Analysis | undefined): Branch[] {
  const sources = [...new Set(nodes.flatMap(({ fragment, sourceId }) => (fragment ? [sourceId] : [])))];
  const colourOf = (node: PlanNode | undefined): string => {
    if (node === undefined) return NEUTRAL_COLOUR;
    return (node.fragment && SOURCE_COLOURS[sources.indexOf(node.sourceId) % SOURCE_COLOURS.length]) || RESIDUAL_COLOUR;
  };
  const cards = cardsOf(nodes);
  const branches = cards.map((card): Branch => {
    const { top, reader } = card;
    const colour = colourOf(top);
    const isFirst = top !== undefined && top.fragment !== reader?.top?.fragment;
    const isCut = isFirst && top.fragment !== "";
    const heading = isCut ? ([top.sourceId, top.fragment] as const) : (["caller", "residual"] as const);
    return {
      shape: cardShape(card, header?.reasons ?? [], { colour, heading: isFirst ? heading : undefined }),
      arrow: {
        reader: reader ? cards.indexOf(reader) + 1 : 0,
        colour,
        label: isCut ? labelShape(cutLines(card, top, analysis), colour) : undefined,
      },
    };
  });
  const measured = analysis?.result && [`${counted(analysis.result.rows, "row")} · ${sized(analysis.result.bytes)}`];
  return [{ shape: labelShape(["result", ...(measured ?? [])], NEUTRAL_COLOUR) }, ...branches];
}

export function explanationSvg(response: ExplainResponse, analysis?: Analysis): string {
  const tree = laidOut(branchesOf(response, analysis));
  const inner = Math.ceil(Math.max(tree.width, MIN_WIDTH));
  const verdict = verdictOf(response);
  const linesOf = (sentence: string): string[] => wrap(sentence, Math.floor(inner / CELL), 3);
  const heading = [
    ...linesOf(verdict).map((line) => [line, "bold"]),
    ...[...(analysis ? [analysisSentence(analysis)] : []), KEY].flatMap(linesOf).map((line) => [line, "soft"]),
  ];
  const treeTop = MARGIN + heading.length * (LINE + 2) + 20;
  const width = inner + 2 * MARGIN;
  const height = Math.ceil(treeTop + tree.height + MARGIN);
  const picture = element(
    "svg",
    { xmlns: "http://www.w3.org/2000/svg", width, height, viewBox: `0 0 ${width} ${height}`, "xml:space": "preserve" },
    tooltip(verdict),
    STYLE,
    element("rect", { x: 0.5, y: 0.5, width: width - 1, height: height - 1, rx: 12, class: "page" }),
    ...heading.map(([line = "", style], i) => text(line, { x: MARGIN, y: MARGIN + 10 + i * (LINE + 2), class: style })),
    element(
      "g",
      { transform: `translate(${Math.round((width - tree.width) / 2) + 0.5} ${treeTop + 0.5})` },
      `\n${tree.markup}\n`,
    ),
  );
  return `${picture}\n`;
}
