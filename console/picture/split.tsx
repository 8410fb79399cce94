// A split plan as a tree of cards. Rows flow upwards, from the tables to the caller.
import type { VNode } from "preact";
import { about, counted, printable, sized, timed } from "../../lib/base/display.js";
import type { Reason } from "../../lib/base/error.js";
import type { PlanNode } from "../../lib/gen/ferry/v1/executor_pb.js";
import { type Card, cardsOf, type Fold } from "../../lib/planner/explain/cards.js";
import type { Measure } from "../../lib/server/statements/measures.js";
import type { Amount } from "../../lib/transport/meter.js";
import { Scroller } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { useSourceColours } from "../ui/source-colour.js";
import { cutReason, nodeAt, placeOf } from "./cuts.js";

export interface SplitProps {
  readonly nodes: readonly PlanNode[];
  readonly reasons: readonly Reason[];
  readonly measures?: readonly Measure[] | undefined;
  /** Only of a plan that ran whole. */
  readonly result?: Readonly<Amount> | undefined;
  /** Where in the plan it failed. */
  readonly errorPath?: string | undefined;
}

interface Drawing extends SplitProps {
  readonly cards: readonly Card[];
  readonly failed: PlanNode | undefined;
  readonly colourOf: (node: PlanNode | undefined) => string;
}

const MAX_DETAIL_LENGTH = 600;
const MAX_REASONS = 5;

const FoldRow = ({ relations, reasons }: Fold): VNode => (
  <li class="fold">
    {counted(relations, "more relation")}
    {reasons > 0 && `, with ${counted(reasons, "reason")}`}
  </li>
);

function NodeRow({ node, drawing }: { readonly node: PlanNode; readonly drawing: Drawing }): VNode {
  const { operator, detail, estimatedRows, rule, reasons, path } = node;
  const hasFailed = node === drawing.failed;
  return (
    <li class={hasFailed ? "failed" : undefined} title={printable(path)}>
      <b>{printable(operator)}</b>
      <code>{printable(detail.length > MAX_DETAIL_LENGTH ? `${detail.slice(0, MAX_DETAIL_LENGTH)}…` : detail)}</code>
      <span class="estimate">{estimatedRows !== undefined && about(estimatedRows)}</span>
      {rule && <small>added by the rule {printable(rule)}</small>}
      {reasons.slice(0, MAX_REASONS).map((index) => (
        <p key={index} class="why">
          {printable(drawing.reasons[index]?.message ?? "")}
        </p>
      ))}
      {reasons.length > MAX_REASONS && <p class="why">and {counted(reasons.length - MAX_REASONS, "more reason")}</p>}
      {hasFailed && (
        <p class="why">
          <Icon name="alert" />
          It failed here
        </p>
      )}
    </li>
  );
}

function amountOf({ fragment, estimatedRows }: PlanNode, measures: readonly Measure[] = []): string {
  const measure = measures.find((one) => one.fragment === fragment);
  if (measure === undefined)
    return estimatedRows === undefined ? "" : `${about(estimatedRows)} ${estimatedRows === 1n ? "row" : "rows"}`;
  const { rows, bytes, milliseconds } = measure;
  return [counted(rows, "row"), sized(bytes), ...(milliseconds === undefined ? [] : [timed(milliseconds)])].join(" · ");
}

function Branch({ card, drawing }: { readonly card: Card; readonly drawing: Drawing }): VNode {
  const { top, reader, rows } = card;
  const isFirst = top !== undefined && top.fragment !== reader?.top?.fragment;
  const isCut = isFirst && top.fragment !== "";
  return (
    <li class={`branch ${drawing.colourOf(top)} ${isCut ? "cut" : ""}`}>
      {isCut && (
        <div class="edge">
          <b>{printable(`${placeOf(top)} → ${placeOf(reader?.top)}`)}</b>
          <span class="amount">{amountOf(top, drawing.measures)}</span>
          <small>{printable(cutReason(card, drawing.nodes))}</small>
        </div>
      )}
      <div class="card">
        {isFirst && (
          <header>
            <b>{printable(isCut ? top.sourceId : "Handed back")}</b>
            <span>{printable(isCut ? top.fragment : "residual")}</span>
          </header>
        )}
        <ol>
          {rows.map((row, i) =>
            "operator" in row ? <NodeRow key={i} node={row} drawing={drawing} /> : <FoldRow key={i} {...row} />,
          )}
        </ol>
      </div>
      <Inputs of={card} drawing={drawing} />
    </li>
  );
}

function Inputs({ of, drawing }: { readonly of: Card | undefined; readonly drawing: Drawing }): VNode | null {
  const inputs = drawing.cards.filter(({ reader }) => reader === of);
  if (inputs.length === 0) return null;
  return (
    <ul class="inputs">
      {inputs.map((card, i) => (
        <Branch key={i} card={card} drawing={drawing} />
      ))}
    </ul>
  );
}

function verdictOf(nodes: readonly PlanNode[]): string {
  const sources = new Set(nodes.flatMap(({ fragment, sourceId }) => (fragment ? [sourceId] : []))).size;
  if (nodes.every(({ fragment }) => fragment))
    return `The whole plan runs${sources > 1 ? `, over ${sources} sources` : ""}.`;
  return `${sources === 0 ? "All" : "Part"} of the plan is handed back to the caller.`;
}

/** A tree that is wider than its box starts at its root. */
const centre = (tree: HTMLElement | null): void => {
  const box = tree?.parentElement;
  if (box) box.scrollLeft = (box.scrollWidth - box.clientWidth) / 2;
};

export function Split(props: SplitProps): VNode {
  const { nodes, result, errorPath } = props;
  const sourceColour = useSourceColours();
  const drawing: Drawing = {
    ...props,
    cards: cardsOf(nodes),
    failed: errorPath ? nodeAt(errorPath, nodes) : undefined,
    colourOf: (node) =>
      node === undefined ? "hue-neutral" : node.fragment ? sourceColour(node.sourceId) : "hue-residual",
  };
  return (
    <figure class="split">
      <figcaption>
        <strong>{verdictOf(nodes)}</strong> Rows flow up. A dashed line is a cut, and ~ marks an estimate.
      </figcaption>
      <Scroller label="The split">
        <div class="tree" ref={centre}>
          <div class="edge hue-neutral">
            <b>Result</b>
            <span class="amount">{result && `${counted(result.rows, "row")} · ${sized(result.bytes)}`}</span>
          </div>
          <Inputs of={undefined} drawing={drawing} />
        </div>
      </Scroller>
    </figure>
  );
}
