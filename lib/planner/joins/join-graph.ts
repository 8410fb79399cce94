// The sizes of the joins among a region's leaves, and a greedy order for them.

import { isOperation } from "../../functions/traits.js";
import { type Expr, valuesAmong } from "../../plan/expr.js";
import { columnsIn, type PlanFacts, uncast } from "./column-facts.js";
import { connectedGroups, type Link, type Region } from "./join-region.js";
import { selectivityOf } from "./selectivity.js";

export interface Size {
  readonly rows: number;
  /** The rows that it would have without its conditions. */
  readonly unfiltered: number;
}

export interface Estimate extends Size {
  /** As `Selectivity.byColumn`, for all conditions so far. */
  readonly narrowed: ReadonlyMap<number, number>;
}

/** A leaf, or the join of two trees. */
export interface JoinTree extends Size {
  readonly leaves: ReadonlySet<number>;
  readonly sides?: readonly [JoinTree, JoinTree];
}

/** Ordering takes cubic time. A larger region stays as it was sent. */
export const MAX_ORDERED_LEAVES = 100;
/** A self-join is seldom on the table's unique key, so without statistics its column is taken to have few values. */
const FEW_VALUES = 10;

/** One of the columns that equalities tie together, or what a condition reads of one leaf. */
interface KeyPart {
  readonly leaf: number;
  readonly distinct: number;
  /** The share of those values that conditions keep. */
  readonly narrowed: number;
}

/** The ids of the two columns that a link says are equal. */
function equated({ condition, leaves }: Link): number[] {
  if (condition.kind !== "call" || leaves.length !== 2) return [];
  if (!isOperation(condition, "equal", "is_not_distinct_from")) return [];
  const ids = valuesAmong(condition.args)
    .map(uncast)
    .flatMap((side) => (side.kind === "column" ? side.column.id : []));
  return ids.length === 2 ? ids : [];
}

/** Groups the links that share a column, directly or through other links. */
export function sharingColumns(links: readonly Link[], columnsOf: (link: Link) => readonly number[]): Link[][] {
  const first = new Map<number, number>();
  const shared = links.flatMap((link, i) =>
    columnsOf(link).map((id) => {
      if (!first.has(id)) first.set(id, i);
      return { condition: link.condition, leaves: [first.get(id) as number, i] };
    }),
  );
  return connectedGroups(links.length, shared).map((group) => group.map((i) => links[i] as Link));
}

const capped = (rows: number): number => Math.min(rows, Number.MAX_SAFE_INTEGER);

export class JoinGraph {
  readonly leaves: readonly JoinTree[];
  readonly #facts: PlanFacts;
  readonly #leafOf: ReadonlyMap<number, number>;
  readonly #estimates: readonly Estimate[];
  /** Links that tie the same columns together share their array. Other links match no key, and only filter. */
  readonly #keys = new Map<Link, readonly KeyPart[]>();

  /** `estimates` are those of the leaves, after the conditions on each alone. */
  constructor(region: Pick<Region, "leaves" | "conditions">, estimates: readonly Estimate[], facts: PlanFacts) {
    this.#facts = facts;
    this.#estimates = estimates;
    this.#leafOf = new Map(region.leaves.flatMap(({ output }, i) => output.map(({ id }) => [id, i] as const)));
    this.leaves = estimates.map(({ rows, unfiltered }, i) => ({ rows, unfiltered, leaves: new Set([i]) }));
    const keyed = region.conditions.filter(({ condition, leaves }) => leaves.length > 1 && this.#hasKey(condition));
    for (const group of sharingColumns(keyed, equated)) {
      const ids = [...new Set(group.flatMap(equated))];
      const parts = ids.length > 0 ? this.#equalParts(ids) : this.#computedParts(group[0] as Link);
      for (const link of group) this.#keys.set(link, parts);
    }
  }

  /**
   * Joins trees that `links` connect, the pair with the lowest score first, and never one whose score is infinite.
   * Returns the trees that are left.
   */
  joinWhile(trees: readonly JoinTree[], links: readonly Link[], score: (joined: JoinTree) => number): JoinTree[] {
    const left = new Set(trees);
    const treeOf = new Map(trees.flatMap((tree) => [...tree.leaves].map((leaf) => [leaf, tree] as const)));
    const scored = new Map<JoinTree, Map<JoinTree, readonly [number, JoinTree]>>();
    for (;;) {
      let best: readonly [number, JoinTree | undefined] = [Number.POSITIVE_INFINITY, undefined];
      for (const [a, others] of this.#pairs(links, treeOf)) {
        const known = scored.get(a) ?? new Map();
        scored.set(a, known);
        for (const [b, between] of others) {
          if (!known.has(b)) {
            const joined = this.#join(a, b, between);
            known.set(b, [score(joined), joined]);
          }
          if (known.get(b)[0] < best[0]) best = known.get(b);
        }
      }
      const [, joined] = best;
      if (joined === undefined) return [...left];
      for (const side of joined.sides ?? []) left.delete(side);
      left.add(joined);
      for (const leaf of joined.leaves) treeOf.set(leaf, joined);
    }
  }

  /** One tree of them all: the smallest joins first, and products last. */
  joinAll(trees: readonly JoinTree[], links: readonly Link[]): JoinTree {
    const connected = this.joinWhile(trees, links, ({ rows }) => rows);
    const [a, b, ...others] = connected.sort((one, other) => one.rows - other.rows) as [JoinTree, ...JoinTree[]];
    return b === undefined ? a : this.joinAll([this.#join(a, b, []), ...others], links);
  }

  /** Whether a condition holds only for rows of two leaves that agree in some value. */
  #hasKey(condition: Expr): boolean {
    if (condition.kind !== "call") return false;
    const operands = valuesAmong(condition.args);
    if (isOperation(condition, "or")) return operands.every((operand) => this.#hasKey(operand));
    if (isOperation(condition, "and")) return operands.some((operand) => this.#hasKey(operand));
    const leaves = new Set(columnsIn(condition).flatMap((id) => this.#leafOf.get(id) ?? []));
    return leaves.size > 1 && isOperation(condition, "equal", "is_not_distinct_from");
  }

  /** The links between each two trees. The tree with the earlier leaf comes first, as the plan had it. */
  #pairs(links: readonly Link[], treeOf: ReadonlyMap<number, JoinTree>): Map<JoinTree, Map<JoinTree, Link[]>> {
    const pairs = new Map<JoinTree, Map<JoinTree, Link[]>>();
    for (const link of links) {
      const [a, b, third] = new Set(link.leaves.map((leaf) => treeOf.get(leaf)));
      if (a === undefined || b === undefined || third !== undefined) continue;
      const [first, second] = firstLeaf(a) < firstLeaf(b) ? [a, b] : [b, a];
      const others = pairs.get(first) ?? new Map<JoinTree, Link[]>();
      pairs.set(first, others);
      if (!others.get(second)?.push(link)) others.set(second, [link]);
    }
    return pairs;
  }

  /**
   * It errs on the large side: the rows that conditions keep are taken to have keys that the other side has too. That
   * is bounded by how many rows of the other side share a key.
   */
  #join(a: JoinTree, b: JoinTree, links: readonly Link[]): JoinTree {
    const keys = [...new Set(links.flatMap((link) => (this.#keys.has(link) ? [this.#keys.get(link) ?? []] : [])))];
    const least = (parts: readonly KeyPart[], side: JoinTree, name: "distinct" | "narrowed"): number =>
      parts.reduce((low, part) => (side.leaves.has(part.leaf) ? Math.min(low, part[name]) : low), Infinity);
    const valuesOf = (side: JoinTree): number =>
      Math.max(
        1,
        Math.min(
          side.unfiltered,
          keys.reduce((product, parts) => product * least(parts, side, "distinct"), 1),
        ),
      );
    const narrowed = keys.reduce(
      (product, parts) => product * Math.max(least(parts, a, "narrowed"), least(parts, b, "narrowed")),
      1,
    );
    const fewer = Math.min(valuesOf(a), valuesOf(b));
    // The columns of a compound key depend on each other, so the larger side is taken to refer to the smaller.
    const [inA, inB] = keys.length > 1 ? [fewer, fewer] : [valuesOf(a), valuesOf(b)];
    const matches = Math.min(
      (a.rows * b.rows) / Math.max(1, fewer * narrowed),
      (a.rows * b.unfiltered) / inB,
      (b.rows * a.unfiltered) / inA,
    );
    const others = links.filter((link) => !this.#keys.has(link)).map(({ condition }) => condition);
    return {
      rows: capped(matches * selectivityOf(others, this.#facts).share),
      unfiltered: capped((a.unfiltered * b.unfiltered) / Math.max(inA, inB)),
      leaves: new Set([...a.leaves, ...b.leaves]),
      sides: [a, b],
    };
  }

  /**
   * A column without a distinct count is taken to refer to the one with the fewest values. In
   * `customer.nation = supplier.nation AND supplier.nation = nation.key`, all three then have 25.
   */
  #equalParts(ids: readonly number[]): KeyPart[] {
    const columns = ids.map((id) => {
      const { distinct, most, range, name } = this.#facts.of(id);
      const leaf = this.#leafOf.get(id) ?? -1;
      const bound = Math.min(distinct ?? most, this.#estimates[leaf]?.unfiltered ?? most);
      return { id, leaf, name, bound, isKnown: distinct !== undefined, span: range && range[1] - range[0] + 1 };
    });
    const isSelfJoin = columns.every(({ name, span }) => name && name === columns[0]?.name && span === undefined);
    return columns.map(({ id, leaf, bound, isKnown, span }) => {
      // A column of a wider range has values that the other lacks.
      const borrowed = columns.map((other) => other.bound * (span && other.span ? Math.max(1, span / other.span) : 1));
      const guess = borrowed.reduce((a, b) => Math.min(a, b), isSelfJoin ? FEW_VALUES : bound);
      return { leaf, distinct: isKnown ? bound : guess, narrowed: this.#estimates[leaf]?.narrowed.get(id) ?? 1 };
    });
  }

  /** For an equality of expressions, or an OR with a key in each branch. */
  #computedParts({ condition, leaves }: Link): KeyPart[] {
    const valuesIn = (leaf: number): number =>
      columnsIn(condition)
        .filter((id) => this.#leafOf.get(id) === leaf)
        .map((id) => this.#facts.of(id))
        .reduce((product, { distinct, most, origin }) => Math.min(origin.rows, product * (distinct ?? most)), 1);
    const distinct = leaves.reduce((low, leaf) => Math.min(low, valuesIn(leaf)), Infinity);
    return leaves.map((leaf) => ({ leaf, distinct, narrowed: 1 }));
  }
}

/** A join lists the leaves of its first side first. */
const firstLeaf = ({ leaves }: JoinTree): number => leaves.values().next().value as number;
