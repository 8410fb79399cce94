// One plan over several sources: fragments go to their data, and the rest to where the fewest bytes must move.
import { type Dialect, NOTHING } from "../../capabilities/dialect.js";
import { CHANGING_KINDS } from "../../plan/effects.js";
import type { Column, Expr } from "../../plan/expr.js";
import type { Fragment, Plan, Rel, Root } from "../../plan/rel.js";
import { mapInner } from "../../plan/rel-walk.js";
import { visitShared } from "../../plan/shared.js";
import { inputsOf } from "../../plan/uses.js";
import { type Reasons, reasonsFor } from "../explain/explain.js";
import { Estimator, type KnownRows } from "../joins/estimate.js";
import { applyFederatedRules, applyPushdownRules } from "../rules/index.js";
import { pruneColumns } from "../split/prune.js";
import { pushExpressions } from "../split/push-expressions.js";
import { columnMaker, finishSplit, resultsOf, type Split } from "../split/split.js";
import type { Consumer } from "../support/consumer.js";
import type { Obstacle } from "../support/obstacles.js";
import { describeMissingTable, dotted, fileReads, type Site } from "../support/site.js";
import { smallInputBytes } from "../support/small-inputs.js";
import { Support } from "../support/support.js";
import { type CopiedSite, changedSource, isChange } from "./changes.js";
import { type Candidate, cheaper, Finisher, mapRoots, type Placement } from "./finish.js";
import type { Location, Locator } from "./locate.js";
import { type GatherOptions, gatherReads, hasScatteredReads, type SourceCall, sourceCalls } from "./source-calls.js";
import { mergeTwins } from "./twins.js";

export interface FederatedSite extends CopiedSite {
  /** A source that is down still gets the work on its own tables, which no other can do, but no further work. */
  readonly isDown?: boolean | undefined;
  /** How plans must be written for it. Unset for Ferry's native form. */
  readonly consumer?: Consumer | undefined;
}

export interface FederateOptions {
  readonly sites: readonly FederatedSite[];
  readonly locator: Locator;
  /** Whether one source's fragment may be sent to another. If not, all that combines sources is in the residual. */
  readonly pipes: boolean;
  /** Leaves out the rules in `rules/`, which change no answer. */
  readonly withoutRules?: boolean | undefined;
  /** A source whose fragments always get join-key filters, whatever the estimated sizes. */
  readonly alwaysByKeys?: string | undefined;
  /** As in `FederatedContext`. */
  readonly triesWideSums?: boolean | undefined;
  readonly knownRows?: KnownRows | undefined;
}

export interface Federation {
  /** Its fragments may hold fragments of other sources. */
  readonly split: Split;
  readonly reasons: Reasons;
  readonly estimator: Estimator;
  readonly newColumn: (expr: Expr) => Column;
  /** The calls whose results go to the caller. */
  readonly calls: readonly SourceCall[];
  /** Whether a source is to change its data. */
  readonly writes: boolean;
}

const CHANGES = CHANGING_KINDS.map((kind) => kind.toUpperCase());
/** A shared subtree is computed once and a write is made once, so neither may be in two calls. */
const INDIVISIBLE = ["REFERENCE", ...CHANGES];

const without = (dialect: Dialect, relations: readonly string[]): Dialect => ({
  ...dialect,
  relations: new Map([...dialect.relations].filter(([name]) => !relations.includes(name))),
});

const relsOf = (roots: readonly Root[]): Rel[] => roots.map(({ rel }) => rel);

/** The source's site, if it reads all that Ferry reads. */
const ferryAt = (sites: readonly FederatedSite[], source: string): FederatedSite | undefined =>
  sites.find(({ sourceId, consumer }) => sourceId === source && consumer?.isFerry !== false);

const gatherOptions = ({ sites, locator }: FederateOptions, inOneCall: boolean): GatherOptions => ({
  locator,
  inOneCall,
  sharesSubtrees: (source) => ferryAt(sites, source)?.dialect.relations.has("REFERENCE") ?? false,
  givesOneResult: (source) =>
    sites.some(({ sourceId, consumer }) => sourceId === source && consumer?.engine !== undefined),
});

export function federate(plan: Plan, options: FederateOptions): Federation {
  const { sites, locator } = options;
  const writer = changedSource(plan, sites, locator);
  let isIndivisible = false;
  visitShared(relsOf(plan.roots), (rel) => {
    isIndivisible ||= rel.kind === "reference" || isChange(rel);
    return true;
  });
  const federator = new Federator(plan, options, writer);
  const place = (roots: readonly Root[]): Placement[] =>
    (isIndivisible ? [roots] : roots.map((root) => [root])).map((group) => federator.place(pruneColumns(group)));

  const results = resultsOf(plan);
  let placements = place(results);
  const complete = placements.every(({ left }) => left === 0);
  if (!complete && results.length < plan.roots.length) placements = place(plan.roots);
  const reserved = locator.inputs.map(({ name }) => dotted(name));
  const inOneCall = complete && isIndivisible;
  const gathering = gatherOptions(options, inOneCall);
  const placed = placements.flatMap(({ roots }) => roots);
  const named = finishSplit(gatherReads(placed, gathering), complete, reserved);
  const split = options.withoutRules ? named : mergeTwins(named, (source) => ferryAt(sites, source) !== undefined);
  return {
    split,
    calls: sourceCalls(split.cuts, gathering),
    reasons: federator.reasons(split),
    estimator: federator.estimator,
    newColumn: federator.newColumn,
    writes: inOneCall && writer !== undefined,
  };
}

class Federator {
  readonly estimator: Estimator;
  readonly #options: FederateOptions;
  readonly #files: readonly (readonly [key: string, at: Location | undefined])[];
  readonly #writer: string | undefined;
  readonly newColumn: (expr: Expr) => Column;

  constructor(plan: Plan, options: FederateOptions, writer: string | undefined) {
    this.#options = options;
    this.#writer = writer;
    this.newColumn = columnMaker(plan);
    this.#files = [...fileReads(plan)].map(([key, read]) => [key, options.locator.locateRead(read)]);
    this.estimator = new Estimator((read) => options.locator.locateRead(read)?.table, options.knownRows);
  }

  place(roots: readonly Root[]): Placement {
    const { sites, pipes, withoutRules, alwaysByKeys, triesWideSums } = this.#options;
    const holding = this.#sourcesIn(relsOf(roots));
    if (this.#writer !== undefined) holding.add(this.#writer);
    const holders = sites
      .filter(({ sourceId }) => holding.has(sourceId))
      .map((site) => this.#candidate(site, false, roots));
    const finishers = this.#finishers(holding).map((site) => this.#candidate(site, pipes, roots));
    const finisher = new Finisher(finishers, {
      estimator: this.estimator,
      inputLimitOf: (source) => smallInputBytes(sites.find(({ sourceId }) => sourceId === source)?.dialect ?? NOTHING),
      gathered: (placed) => this.#gathered(placed),
    });
    const alone = holders.length === 1 ? finisher.placeWhole(roots, holders[0] as Candidate) : undefined;
    if (alone) return alone;

    const atData = finisher.settle(
      holders.reduce(
        (at, holder) => mapRoots(finisher.placeParts(at, holder), (rel) => this.#withoutTablelessCuts(rel)),
        roots,
      ),
    );
    const computedEarly = (placement: Placement, candidates: readonly Candidate[]): Placement =>
      finisher.settle(
        mapRoots(placement.roots, (rel) =>
          candidates.reduce((at, { part }) => pushExpressions(at, part, this.newColumn), rel),
        ),
      );
    // Evaluating expressions at the source can narrow or widen its rows, so both placements are costed.
    const cheapest = (start: Placement): Placement =>
      cheaper(finisher.finish(start), finisher.finish(computedEarly(start, holders)));
    const finished = (best: Placement): Placement => (best.left === 0 ? best : computedEarly(best, finishers));
    const supports = new Map(sites.map((site) => [site.sourceId, this.#candidate(site, true, roots).part]));
    const context = {
      supportOf: ({ source }: Fragment) => supports.get(source) as Support,
      newColumn: this.newColumn,
      estimator: this.estimator,
      alwaysByKeys,
      // A write that has failed is not tried again.
      triesWideSums: triesWideSums && this.#writer === undefined,
    };
    const byKeys = (best: Placement): Placement => ({
      ...best,
      roots: mapRoots(best.roots, (rel) => applyFederatedRules("after-placement", rel, context)),
    });
    if (withoutRules)
      return alwaysByKeys === undefined ? finished(cheapest(atData)) : byKeys(finished(cheapest(atData)));

    const rewritten = (from: Placement, rule: (rel: Rel) => Rel): Placement => {
      const changed = mapRoots(from.roots, rule);
      return changed.every(({ rel }, i) => rel === from.roots[i]?.rel) ? from : finisher.settle(changed);
    };
    const pushedDown = rewritten(atData, (rel) => applyPushdownRules(rel, context));
    const grouped = rewritten(pushedDown, (rel) => applyFederatedRules("if-complete", rel, context));
    const plain = cheapest(pushedDown);
    const merged = grouped === pushedDown ? undefined : cheapest(grouped);
    const best = finished(merged?.left === 0 ? cheaper(plain, merged) : plain);
    return pipes ? byKeys(best) : best;
  }

  reasons(split: Split): Reasons {
    const { sites } = this.#options;
    const known = sites.length > 0 ? sites : [{ sourceId: "", dialect: NOTHING, tables: [] }];
    const supports = known.map((site) => this.#support(site, true));
    const reasons = reasonsFor(split, (rel) => this.#obstacles(rel, supports));
    if (split.complete || reasons.all.length > 0) return reasons;
    const message = "no single source that can be used has all the tables and the support that this relation needs";
    return reasonsFor(split, (rel) =>
      inputsOf(rel).every(({ kind }) => kind === "fragment")
        ? [{ path: rel.path, code: "no_single_source", message }]
        : [],
    );
  }

  /** Only for costing. A write has no choice of source, and may be refused here. */
  #gathered(roots: readonly Root[]): readonly Root[] {
    const options = gatherOptions(this.#options, false);
    return this.#writer === undefined && hasScatteredReads(roots, options) ? gatherReads(roots, options) : roots;
  }

  /** The obstacles at the source that holds the relation's table or, without a table, at the source with the fewest. */
  #obstacles(rel: Rel, supports: readonly Support[]): readonly Obstacle[] {
    const { sites, locator } = this.#options;
    const isNamedRead = rel.kind === "read" && rel.files === undefined;
    const location =
      rel.kind === "read" ? locator.locateRead(rel) : isChange(rel) ? locator.locate(rel.table) : undefined;
    const needsTable = isNamedRead || rel.kind === "update" || (rel.kind === "write" && rel.operation !== "CTAS");
    if (needsTable && location === undefined) {
      const known = [...sites, { sourceId: "", dialect: NOTHING, tables: [], inputs: locator.inputs }];
      return [{ path: rel.path, code: "unknown_table", message: describeMissingTable(known, rel.table) }];
    }
    return supports
      .filter(({ site }) => (location?.sourceId ?? site.sourceId) === site.sourceId)
      .map((support) => support.obstacles(rel))
      .reduce((fewest, other) => (other.length < fewest.length ? other : fewest));
  }

  #candidate(site: Site, takesFragments: boolean, roots: readonly Root[]): Candidate {
    const lacking = (relations: readonly string[]): Support =>
      this.#support({ ...site, dialect: without(site.dialect, relations) }, takesFragments);
    const part = lacking(INDIVISIBLE);
    // A producer that runs the fragments itself makes one call per root, so no site gets all roots at once.
    if (!this.#options.pipes && roots.length > 1) return { whole: part, part };
    return { whole: lacking(site.sourceId === this.#writer ? [] : CHANGES), part };
  }

  /** The site sees a table only if the locator resolves the name to this site. Inputs can be sent to any site. */
  #support({ sourceId, dialect, unwritable }: Site, takesFragments: boolean): Support {
    const find: Site["find"] = (name) => {
      const location = this.#options.locator.locate(name);
      return (location?.sourceId ?? sourceId) === sourceId ? location?.table : undefined;
    };
    const files = new Map(
      this.#files.flatMap(([key, at]) => (at?.sourceId === sourceId ? [[key, at.table] as const] : [])),
    );
    return new Support(
      { sourceId, dialect, tables: [], inputs: this.#options.locator.inputs, find, files, unwritable },
      takesFragments ? (fragment) => this.estimator.bytes(fragment) : undefined,
    );
  }

  /** The sources that may run the rest: those that hold the plan's tables, and one other source per dialect. */
  #finishers(holders: ReadonlySet<string>): FederatedSite[] {
    const up = this.#options.sites.filter(({ isDown }) => !isDown);
    const others = new Map<Dialect, FederatedSite>();
    for (const site of up) if (!holders.has(site.sourceId) && !others.has(site.dialect)) others.set(site.dialect, site);
    return [...up.filter(({ sourceId }) => holders.has(sourceId)), ...others.values()];
  }

  /** The sources whose tables these relations read. */
  #sourcesIn(rels: readonly Rel[]): Set<string> {
    const sources = new Set<string>();
    visitShared(rels, (rel) => {
      const sourceId = rel.kind === "read" ? this.#options.locator.locateRead(rel)?.sourceId : undefined;
      if (sourceId !== undefined) sources.add(sourceId);
      return true;
    });
    return sources;
  }

  /** Undoes fragments that read no table. Literal rows and inputs run anywhere, so they are placed later. */
  #withoutTablelessCuts(rel: Rel): Rel {
    if (rel.kind !== "fragment") return mapInner(rel, (inner) => this.#withoutTablelessCuts(inner));
    return this.#sourcesIn([rel]).size > 0 ? rel : rel.input;
  }
}
