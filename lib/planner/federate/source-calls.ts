// A source guarantees a consistent snapshot within one call, but not across two. So all reads of a source share one
// call.

import { FerryError, quoted } from "../../base/error.js";
import { groupedBy } from "../../base/grouped.js";
import { makeFragment } from "../../plan/build.js";
import type { Fragment, Reference, Rel, Root } from "../../plan/rel.js";
import { mapInner } from "../../plan/rel-walk.js";
import { sharedRewriter, visitShared } from "../../plan/shared.js";
import { outerColumns } from "../../plan/uses.js";
import { isProduct, isSelectiveLink } from "../joins/join-region.js";
import { type Cut, cutsIn } from "../split/split.js";
import { changeIn, isChange } from "./changes.js";
import type { Locator } from "./locate.js";

/** One call to one source. */
export interface SourceCall {
  readonly source: string;
  /** Its results. */
  readonly cuts: readonly Cut[];
  /** The names of the results that this reader consumes. The rest are for other readers, or only for checking keys. */
  readonly takes: readonly string[];
  /** Whether several readers use its results. The call is then made once, and its results are spooled. */
  readonly isSpooled: boolean;
  /** The calls whose results it reads. */
  readonly upstream: readonly SourceCall[];
  /**
   * Results whose keys filter other fragments, and so are needed before this call can return them. Each is computed
   * ahead in a separate call, which may see an older snapshot. So this call's own result is checked to hold no key that
   * the preview lacked.
   */
  readonly previews: readonly Cut[];
}

const innerCuts = (cuts: readonly Cut[]): Cut[] => cutsIn(...cuts.map(({ rel }) => rel));
const isLeaf = (cut: Cut): boolean => innerCuts([cut]).length === 0;
const namesOf = (cuts: readonly Cut[]): string[] => cuts.map(({ name }) => name);

export const bySource = (cuts: readonly Cut[]): Map<string, Cut[]> => groupedBy(cuts, ({ source }) => source);

/** Whether these relations read their source's data, and not only fragments, inputs and literal rows. */
function readsData(rels: readonly Rel[], locator: Locator): boolean {
  let reads = false;
  visitShared(rels, (rel) => {
    reads ||= rel.kind === "update" || (rel.kind === "read" && locator.locateRead(rel)?.sourceId !== undefined);
    return !reads && rel.kind !== "fragment";
  });
  return reads;
}

export interface CallOptions {
  readonly locator: Locator;
  /**
   * Whether a source returns only one result per call. Such an engine has no transactions, so two calls lose no
   * consistency.
   */
  readonly givesOneResult: (source: string) => boolean;
}

/** The sources whose data would be read in more than one call, each with the fragments that read it. */
function scatteredReads(outer: readonly Cut[], { locator, givesOneResult }: CallOptions): Map<string, Cut[]> {
  const reading = new Map<string, Cut[][]>();
  const visit = (siblings: readonly Cut[]): void => {
    for (const [source, cuts] of bySource(siblings)) {
      const inner = innerCuts(cuts);
      const own = inner.filter((cut) => cut.source === source && isLeaf(cut));
      const readers = [...cuts, ...own].filter(({ rel }) => readsData([rel], locator));
      if (readers.length > 0 && !reading.get(source)?.push(readers)) reading.set(source, [readers]);
      visit(inner.filter((cut) => !own.includes(cut)));
    }
  };
  visit(outer);
  return new Map(
    [...reading].flatMap(([source, calls]) =>
      calls.length > 1 && !givesOneResult(source) ? [[source, calls.flat()]] : [],
    ),
  );
}

/** Whether some source's data would be read in more than one call. */
export const hasScatteredReads = (roots: readonly Root[], options: CallOptions): boolean =>
  scatteredReads(cutsIn(...roots.map(({ rel }) => rel)), options).size > 0;

/** Makes a pass that rewrites the outermost fragments of a relation. */
function fragmentRewriter(rewrite: (fragment: Fragment) => Rel): (rel: Rel) => Rel {
  const inShared: (reference: Reference) => Reference = sharedRewriter(({ rel }) => visit(rel));
  const visit = (rel: Rel): Rel =>
    rel.kind === "fragment" ? rewrite(rel) : rel.kind === "reference" ? inShared(rel) : mapInner(rel, visit);
  return visit;
}

export function dependsOnItsCall(rel: Rel): boolean {
  let needs = false;
  visitShared([rel], (inner) => {
    needs ||= inner.kind === "fragment" || inner.kind === "reference" || isChange(inner);
    return !needs;
  });
  return needs;
}

/** Makes a pass that cuts out the largest subtrees that read the source's data and depend on no other call. */
function readCutter(source: string, locator: Locator): (rel: Rel) => Rel {
  const inShared: (reference: Reference) => Reference = sharedRewriter(({ rel }) => cut(rel));
  const cut = (rel: Rel): Rel => {
    if (rel.kind === "reference") return inShared(rel);
    if (rel.kind === "update") {
      throw new FerryError({
        code: "failed_precondition",
        path: rel.path,
        problem: `the update needs rows of ${quoted(source)} that pass through another source, and would see two states of it`,
        remedy: "compute those rows first, and send them as an input",
      });
    }
    if (!readsData([rel], locator)) return rel;
    const standsAlone = !dependsOnItsCall(rel) && outerColumns(rel).size === 0 && !isProduct(rel, isSelectiveLink);
    return standsAlone ? makeFragment(rel, source) : mapInner(rel, cut);
  };
  return cut;
}

export interface GatherOptions extends CallOptions {
  /** Whether the outermost fragments must stay in one call. */
  readonly inOneCall: boolean;
  /** Whether a source computes a subtree once for two results. */
  readonly sharesSubtrees: (source: string) => boolean;
}

/**
 * Moves the cuts so that `sourceCalls` can read each source in one call. A fragment cannot wait for rows that depend on
 * its own call. So if source S is read both before and after source T, all reads of S become fragments of one earlier
 * call: S[a ⋈ T[f(S[b])]] → S[S[a] ⋈ T[f(S[b])]]
 */
export function gatherReads(roots: readonly Root[], options: GatherOptions): Root[] {
  const { locator, inOneCall, sharesSubtrees } = options;
  const rels = roots.map(({ rel }) => rel);
  const scattered = scatteredReads(cutsIn(...rels), options);
  const writes = changeIn(rels) !== undefined;
  const cutters = new Map([...scattered.keys()].map((source) => [source, readCutter(source, locator)]));
  // The join-keys rule may have cut a small side out of a fragment of the same source. That cut is undone if the source
  // reads other data too and cannot share a subtree, since the keys could then not be checked.
  const readers = new Set<string>();
  const own: Cut[] = [];
  const survey = (cuts: readonly Cut[], around?: string): void => {
    for (const cut of cuts) {
      if (cut.source === around) own.push(cut);
      else if (readsData([cut.rel], locator)) readers.add(cut.source);
      survey(innerCuts([cut]), cut.source);
    }
  };
  survey(cutsIn(...rels));
  // It is also undone in a plan that writes, which must read under its write lock.
  const undoesCut = (source: string): boolean =>
    !scattered.has(source) && (writes || (readers.has(source) && !sharesSubtrees(source)));
  const lostKeys = new Set(
    own.flatMap(({ source, columns }) => (undoesCut(source) ? columns.map(({ id }) => id) : [])),
  );

  const gather = (fragment: Fragment, around: string | undefined): Rel => {
    const { source } = fragment;
    const input = within(source)(fragment.input);
    const cutReads = cutters.get(source);
    if (cutReads) {
      const stays = dependsOnItsCall(input) || (inOneCall && around === undefined);
      return { ...fragment, input: stays ? cutReads(input) : input, keyFilters: undefined };
    }
    if (source === around && undoesCut(source)) return input;
    const keyFilters = fragment.keyFilters?.filter(({ keys }) => !lostKeys.has(keys.id));
    return { ...fragment, input, keyFilters: keyFilters?.length ? keyFilters : undefined };
  };
  const passes = new Map<string | undefined, (rel: Rel) => Rel>();
  const within = (around: string | undefined): ((rel: Rel) => Rel) => {
    const pass = passes.get(around) ?? fragmentRewriter((fragment) => gather(fragment, around));
    passes.set(around, pass);
    return pass;
  };
  return roots.map((root) => ({ ...root, rel: within(undefined)(root.rel) }));
}

const feeds = ({ columns }: Cut, others: readonly Cut[]): boolean =>
  others.some(({ keyFilters }) => keyFilters?.some(({ keys }) => columns.some(({ id }) => id === keys.id)));

/**
 * Inlines `own`, the inner fragments of the same source, as shared subtrees that are also returned as results. So the
 * keys that are checked come from the same rows that are joined.
 */
function inlineAsShared(cuts: readonly Cut[], own: readonly Cut[]): { main: Cut[]; shown: Cut[] } {
  const uses = new Map(
    own.map(({ name, rel, columns }): [string, Reference] => [
      name,
      { kind: "reference", path: rel.path, target: { rel, columns }, schema: columns, output: columns, order: [] },
    ]),
  );
  const inPlace = fragmentRewriter((fragment) => uses.get(fragment.name) ?? fragment);
  return {
    main: cuts.map((cut) => ({ ...cut, rel: inPlace(cut.rel) })),
    shown: own.map((cut) => ({ ...cut, rel: uses.get(cut.name) as Reference })),
  };
}

/** Narrows a cut to the columns that the key filters of `others` use. */
function keysOnly(cut: Cut, others: readonly Cut[]): Cut {
  const wanted = new Set(others.flatMap(({ keyFilters = [] }) => keyFilters.map(({ keys }) => keys.id)));
  const isKey = (_: unknown, i: number): boolean => wanted.has(cut.columns[i]?.id ?? -1);
  return { ...cut, columns: cut.columns.filter(isKey), fields: cut.fields.filter(isKey), keyFilters: undefined };
}

/** The calls whose results go to the caller. The plan must have been through `gatherReads`. */
export function sourceCalls(outer: readonly Cut[], options: CallOptions): SourceCall[] {
  const { locator, givesOneResult } = options;
  const scattered = scatteredReads(outer, options);

  const together = (source: string, cuts: readonly Cut[], beside: readonly Cut[]): SourceCall => {
    const inner = innerCuts(cuts);
    const readsItself = readsData(
      cuts.map(({ rel }) => rel),
      locator,
    );
    const own = readsItself ? inner.filter((cut) => cut.source === source && isLeaf(cut)) : [];
    const { main, shown } = inlineAsShared(cuts, own);
    const keysOf = (all: readonly Cut[]): Cut[] =>
      all.filter((cut) => feeds(cut, inner)).map((cut) => keysOnly(cut, inner));
    const early = cuts.length > 1 ? main.filter((cut) => isLeaf(cut) && own.length === 0 && feeds(cut, beside)) : [];
    return {
      source,
      // Results with keys to check come first, so that a stale preview is detected before other rows are sent.
      cuts: [...keysOf(shown), ...early, ...main.filter((cut) => !early.includes(cut))],
      takes: namesOf(cuts),
      isSpooled: false,
      upstream: callsFor(inner.filter((cut) => !own.includes(cut))),
      previews: [...keysOf(own), ...early],
    };
  };

  const callsFor = (siblings: readonly Cut[]): SourceCall[] =>
    [...bySource(siblings)].flatMap(([source, cuts]) => {
      if (givesOneResult(source)) return cuts.map((cut) => together(source, [cut], siblings));
      const spooled = scattered.get(source) ?? [];
      const isSpooled = ({ name }: Cut): boolean => spooled.some((cut) => cut.name === name);
      const rest = cuts.filter((cut) => !isSpooled(cut));
      const fromSpool = { source, cuts: spooled, isSpooled: true, upstream: [], previews: [] };
      return [
        ...cuts.filter(isSpooled).map(({ name }) => ({ ...fromSpool, takes: [name] })),
        ...(rest.length > 0 ? [together(source, rest, siblings)] : []),
      ];
    });

  return callsFor(outer);
}

/** The results of every call that is made, including preview calls. */
export function everyCall(calls: readonly SourceCall[]): (readonly Cut[])[] {
  const all = calls.flatMap(({ cuts, previews, upstream }) => [
    cuts,
    ...previews.map((cut) => [cut]),
    ...everyCall(upstream),
  ]);
  return [...new Set(all)];
}
