import { makeFragment } from "../../plan/build.js";
import type { Reference, Rel, Root } from "../../plan/rel.js";
import { mapInner } from "../../plan/rel-walk.js";
import { sharedRewriter, visitShared } from "../../plan/shared.js";
import { expressionsOf } from "../../plan/uses.js";
import { Placer } from "../split/place.js";
import { pruneColumns } from "../split/prune.js";
import { restoreOrder } from "../split/restore-order.js";
import type { Support } from "../support/support.js";
import { type CostContext, costOf } from "./cost.js";

/** Each round sends the rows through one more source. Work that needs more rounds stays in the residual. */
const MAX_ROUNDS = 8;

/** A way to run some roots, and what it costs. */
export interface Placement {
  readonly roots: readonly Root[];
  /** How many relations and expressions stay in the residual. Infinite if the placement cannot run. */
  readonly left: number;
  /** The estimated bytes of the fragments that go to another executor, or to the caller for finishing. */
  readonly bytes: number;
}

/** A site that may get work: what it supports given all roots in one call, and what it supports given a part. */
export interface Candidate {
  readonly whole: Support;
  readonly part: Support;
}

/** Prefers the smaller residual, then fewer bytes moved. A tie keeps `best`. */
export const cheaper = (best: Placement, other: Placement): Placement =>
  (other.left - best.left || other.bytes - best.bytes) < 0 ? other : best;

export const mapRoots = (roots: readonly Root[], f: (rel: Rel) => Rel): Root[] =>
  roots.map((root) => ({ ...root, rel: f(root.rel) }));

/** Makes a pass that removes redundant cuts: a fragment inside one of the same source, or directly around another. */
function redundantCutRemover(around?: string): (rel: Rel) => Rel {
  const inShared: (reference: Reference) => Reference = sharedRewriter(({ rel }) => remove(rel));
  const remove = (rel: Rel): Rel => {
    if (rel.kind === "reference") return inShared(rel);
    if (rel.kind !== "fragment") return mapInner(rel, remove);
    if (rel.source === around) return remove(rel.input);
    const input = redundantCutRemover(rel.source)(rel.input);
    return input.kind === "fragment" ? remove(input) : makeFragment(input, rel.source);
  };
  return remove;
}

export interface FinishContext extends CostContext {
  /** The roots as they run, once all reads of a source share one call. */
  readonly gathered: (roots: readonly Root[]) => readonly Root[];
}

/** Places roots at sites, and chooses who runs what is left above the fragments. */
export class Finisher {
  constructor(
    readonly candidates: readonly Candidate[],
    readonly context: FinishContext,
  ) {}

  /**
   * Makes each root one fragment, if the site runs them all. Even a cross product is allowed here: it is the result.
   */
  placeWhole(roots: readonly Root[], { whole }: Candidate): Placement | undefined {
    if (!roots.every(({ rel }) => whole.completes(rel))) return undefined;
    const { sourceId } = whole.site;
    const withoutRedundantCuts = redundantCutRemover(sourceId);
    return this.#withCost(
      mapRoots(roots, (rel) => makeFragment(withoutRedundantCuts(rel), sourceId)),
      true,
    );
  }

  /** Cuts out the parts that a site can run. */
  placeParts(roots: readonly Root[], { part }: Candidate): Root[] {
    const placer = new Placer(part, this.context.estimator);
    return roots.map((root) => ({ ...root, rel: placer.placeOutput(root) }));
  }

  /**
   * Restores sorts and costs the placement. Run after every round, since the next site reads fragments as unordered
   * tables.
   */
  settle(roots: readonly Root[]): Placement {
    const ordered = mapRoots(mapRoots(roots, redundantCutRemover()), (rel) => restoreOrder(rel, true));
    return this.#withCost(mapRoots(ordered, redundantCutRemover()), false);
  }

  /**
   * Tries each site as the next one to get work, and completes each attempt greedily. This lets the site with the large
   * table do the join, even if another site must then sort the result.
   */
  finish(start: Placement): Placement {
    return this.#steps(start)
      .map((first) => {
        let placement = first;
        for (let round = 1; round < MAX_ROUNDS; round++) {
          const next = this.#steps(placement).reduce(cheaper, placement);
          if (next === placement) break;
          placement = next;
        }
        return placement;
      })
      .reduce(cheaper, start);
  }

  /** The placements in which one more site has run something. */
  #steps({ roots, left }: Placement): Placement[] {
    if (left === 0) return [];
    return this.candidates
      .map((candidate) => this.placeWhole(roots, candidate) ?? this.settle(this.placeParts(roots, candidate)))
      .filter((next) => next.left < left);
  }

  #withCost(placed: readonly Root[], isWhole: boolean): Placement {
    const roots = pruneColumns(placed);
    const rels = roots.map(({ rel }) => rel);
    // Each root counts as remaining work, even if it is one fragment, until one site has taken all the roots.
    let left = isWhole ? 0 : roots.length;
    visitShared(rels, (rel) => {
      if (rel.kind !== "fragment") left += 1 + expressionsOf(rel).length;
      return rel.kind !== "fragment";
    });
    const running = this.context.gathered(roots).map(({ rel }) => rel);
    const bytes = costOf(running, isWhole ? running : [], this.context);
    return { roots, left: Number.isFinite(bytes) ? left : bytes, bytes };
  }
}
