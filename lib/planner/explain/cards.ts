// A plan as a tree of cards. A card is a run of relations that feed each other in one place. What would not be
// readable is folded into a count, so a picture stays bounded whatever the plan.
import type { PlanNode } from "../../gen/ferry/v1/executor_pb.js";

const MAX_CARDS = 120;
const MAX_INPUTS = 10;
/** A longer run shows this many relations at each end, and as many between them that have reasons. */
const RUN_END = 5;

export interface Fold {
  readonly relations: number;
  readonly reasons: number;
}

export interface Card {
  /** The first relation, which says where the card runs. A card that is only a fold has none. */
  readonly top: PlanNode | undefined;
  readonly rows: readonly (PlanNode | Fold)[];
  /** The card that takes its rows. Undefined for a result. */
  readonly reader: Card | undefined;
}

const foldOf = (nodes: readonly PlanNode[]): Fold => ({
  relations: nodes.length,
  reasons: nodes.reduce((sum, { reasons }) => sum + reasons.length, 0),
});

function folded(run: readonly PlanNode[]): (PlanNode | Fold)[] {
  if (run.length <= 2 * RUN_END + 2) return [...run];
  const withReasons = run.slice(RUN_END, -RUN_END).filter(({ reasons }) => reasons.length > 0);
  const shown = new Set([...run.slice(0, RUN_END), ...withReasons.slice(0, RUN_END), ...run.slice(-RUN_END)]);
  let from = 0;
  return run.flatMap((node, i) => {
    if (!shown.has(node)) return [];
    const skipped = run.slice(from, i);
    from = i + 1;
    return skipped.length > 1 ? [foldOf(skipped), node] : [...skipped, node];
  });
}

/** From the results down, level by level, so that it is the farthest relations that are folded. */
export function cardsOf(nodes: readonly PlanNode[]): Card[] {
  const roots: number[] = [];
  const inputs = nodes.map((): number[] => []);
  /** Where each node's subtree ends in the list. */
  const ends = nodes.map(() => nodes.length);
  const open: number[] = [];
  for (const [i, { depth }] of nodes.entries()) {
    while (open.length > depth) ends[open.pop() as number] = i;
    (inputs[open.at(-1) ?? -1] ?? roots).push(i);
    open.push(i);
  }

  const cards: Card[] = [];
  const waiting: [reader: Card | undefined, inputs: number[]][] = [[undefined, roots]];
  for (const [reader, all] of waiting) {
    const room = cards.length < MAX_CARDS ? MAX_INPUTS : 0;
    const shown = all.length <= room ? all : all.slice(0, Math.max(room - 1, 0));
    for (const first of shown) {
      const top = nodes[first] as PlanNode;
      let last = first;
      while (inputs[last]?.length === 1 && nodes[last + 1]?.fragment === top.fragment) last++;
      cards.push({ top, rows: folded(nodes.slice(first, last + 1)), reader });
      waiting.push([cards.at(-1), inputs[last] ?? []]);
    }
    const rest = shown.length < all.length ? nodes.slice(all[shown.length], ends[all.at(-1) as number]) : [];
    if (rest.length > 0) cards.push({ top: undefined, rows: [foldOf(rest)], reader });
  }
  return cards;
}
