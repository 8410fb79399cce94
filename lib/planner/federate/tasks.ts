// A federated plan as the calls that run it. Plain data, so that it can come back from a planning worker.

import { PLAN_ROOT } from "../../base/plan-path.js";
import type { Column } from "../../plan/expr.js";
import { flattenNames } from "../../plan/names.js";
import type { KeyFilter, Rel, Root } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import type { PlanBytes, PlanSource } from "../../substrait/read/plan.js";
import { writePlan } from "../../substrait/write/plan.js";
import { fragmentKey } from "../joins/estimate.js";
import type { Cut } from "../split/split.js";
import type { ConsumerWriter } from "../support/consumer.js";
import { dotted, type Site } from "../support/site.js";
import { smallInputBytes } from "../support/small-inputs.js";
import type { Federation } from "./federate.js";
import type { Locator } from "./locate.js";
import type { SourceCall } from "./source-calls.js";

/** One call to one source. */
export interface Task extends Pick<SourceCall, "takes" | "isSpooled"> {
  readonly sourceId: string;
  readonly plan: PlanBytes;
  /** Whether `plan` is the caller's own, so that the paths in an error are the caller's too. */
  readonly asSent: boolean;
  /** Whether it changes data, and so must not be sent twice. */
  readonly writes: boolean;
  /** The fragment name of each result. */
  readonly names: readonly string[];
  /** The tasks whose fragments it reads. */
  readonly upstream: readonly Task[];
  /** Tasks that compute one of its fragments ahead of time, to get the join keys in `columns`. */
  readonly previews: readonly { readonly task: Task; readonly columns: readonly number[] }[];
  /** The caller's inputs that it reads. */
  readonly inputs: readonly string[];
  /** The further inputs that its plan reads. */
  readonly carried: readonly CarriedInput[];
  /** One for each of `names`. */
  readonly results: readonly TaskResult[];
  /** The most bytes that it can be sent, if its source takes inputs inside its statement. */
  readonly inputLimit: number | undefined;
  /** It waits for these keys, and sends only the rows that have them. */
  readonly keyFilters: readonly TaskKeyFilter[];
  /** The plan in Ferry's own form, to which the keys are added. Unset if `plan` is that, or there are no key filters. */
  readonly portablePlan: PlanBytes | undefined;
}

export interface CarriedInput {
  readonly name: string;
  readonly arrowIpc: Uint8Array;
}

/** What is expected of a fragment. */
export interface TaskResult {
  readonly name: string;
  /** Its `fragmentKey`. */
  readonly key: string;
  readonly rows: number;
  readonly bytes: number;
  /** Whether join keys may leave less of it than that. */
  readonly isKeyed: boolean;
}

export interface TaskKeyFilter extends Pick<KeyFilter, "byList" | "byInput" | "byRange"> {
  /** The position of the result to filter, and of the column in it. */
  readonly result: number;
  readonly column: number;
  /** The fragment that has the keys, and their position in it. */
  readonly from: string;
  readonly keys: number;
}

const position = ({ columns }: Cut, wanted: Column): number => columns.findIndex(({ id }) => id === wanted.id);

const keyFiltersOf = (cuts: readonly Cut[], feeds: readonly Cut[]): TaskKeyFilter[] =>
  cuts.flatMap((cut, result) =>
    (cut.keyFilters ?? []).flatMap(({ column, keys, ...ways }) => {
      const from = feeds.find((other) => position(other, keys) >= 0);
      return from
        ? [{ result, column: position(cut, column), from: from.name, keys: position(from, keys), ...ways }]
        : [];
    }),
  );

/**
 * The fragments that can supply join keys: those with a preview, and those that are the only result taken from a call.
 */
const feedsAmong = (calls: readonly SourceCall[]): Cut[] =>
  calls.flatMap(({ cuts, takes, previews }) => [
    ...previews.filter(({ name }) => takes.includes(name)),
    ...(takes.length === 1 ? cuts.filter(({ name }) => name === takes[0]) : []),
  ]);

/** A fragment as a root of a plan. */
export const rootOf = ({ rel, columns, fields }: Cut): Root => ({
  rel,
  columns,
  names: flattenNames(fields),
  path: PLAN_ROOT,
});

export interface TaskContext {
  readonly locator: Locator;
  readonly sites: readonly Site[];
  readonly sent: PlanBytes;
  readonly source: PlanSource;
  readonly writerOf: (sourceId: string) => ConsumerWriter;
  /** Moves many literals out of a site's plan, and into inputs. */
  readonly lighten: (roots: readonly Root[], site: Site) => { roots: Root[]; carried: readonly CarriedInput[] };
}

function inputsIn(roots: readonly Rel[], locator: Locator): string[] {
  const names = new Set<string>();
  visitShared(roots, (rel) => {
    const location = rel.kind === "read" ? locator.locate(rel.table) : undefined;
    if (location && location.sourceId === undefined) names.add(dotted(location.table.name));
    return rel.kind !== "fragment";
  });
  return [...names];
}

/** A call for some fragments of one source, with no other task behind it. `feeds` may have keys for them. */
export function loneTask(
  cuts: readonly Cut[],
  { estimator }: Federation,
  { locator, sent, sites, writerOf, lighten }: TaskContext,
  { feeds = [], asSent = false }: { readonly feeds?: readonly Cut[]; readonly asSent?: boolean } = {},
): Task {
  const { source: sourceId } = cuts[0] as Cut;
  const writer = writerOf(sourceId);
  const keyFilters = keyFiltersOf(cuts, feeds);
  const names = cuts.map(({ name }) => name);
  const site = sites.find((one) => one.sourceId === sourceId);
  const whole = { roots: cuts.map(rootOf), carried: [] };
  const { roots, carried } = site && !asSent && !writer.mayRefuse ? lighten(whole.roots, site) : whole;
  const resultOf = ({ name, rel, columns }: Cut, i: number): TaskResult => {
    const isKeyed = keyFilters.some(({ result }) => result === i);
    return { name, key: fragmentKey(rel), rows: estimator.rows(rel), bytes: estimator.bytes(rel, columns), isKeyed };
  };
  return {
    sourceId,
    plan: asSent ? sent : writer.write(roots),
    asSent,
    writes: false,
    names,
    takes: names,
    isSpooled: false,
    upstream: [],
    previews: [],
    inputs: inputsIn(
      cuts.map(({ rel }) => rel),
      locator,
    ),
    carried,
    results: cuts.map(resultOf),
    inputLimit: site && smallInputBytes(site.dialect),
    keyFilters,
    portablePlan: keyFilters.length > 0 && writer.mayRefuse ? writePlan(roots) : undefined,
  };
}

/**
 * The tasks whose rows go to the caller. A plan that one source runs alone is forwarded unchanged, if the source can
 * read it.
 */
export function tasksOf(federation: Federation, context: TaskContext): Task[] {
  const { sent, source, writerOf } = context;
  const { split, calls, writes } = federation;
  const alone = (cuts: readonly Cut[], feeds: readonly Cut[]): Task => loneTask(cuts, federation, context, { feeds });
  const spooled = new Map<string, Task>();
  const tasks = (siblings: readonly SourceCall[], readersOwn: readonly Cut[]): Task[] => {
    const feeds = [...readersOwn, ...feedsAmong(siblings)];
    const filters = keyFiltersOf(
      siblings.flatMap(({ cuts }) => cuts),
      feeds,
    );
    return siblings.map(({ source: sourceId, cuts, takes, isSpooled, upstream, previews }): Task => {
      if (isSpooled) {
        const task = spooled.get(sourceId) ?? alone(cuts, []);
        spooled.set(sourceId, task);
        return { ...task, takes, isSpooled };
      }
      const own = previews.filter(({ name }) => !takes.includes(name));
      const keyColumns = (cut: Cut): number[] =>
        own.includes(cut)
          ? cut.columns.map((_, i) => i)
          : [...new Set(filters.flatMap(({ from, keys }) => (from === cut.name ? [keys] : [])))];
      return {
        ...alone(cuts, feeds),
        takes,
        upstream: tasks(upstream, own),
        previews: previews.map((cut) => ({ task: alone([cut], feeds), columns: keyColumns(cut) })),
      };
    });
  };

  const [only, other] = calls;
  const isAlone = split.complete && only && !other && only.upstream.length + only.previews.length === 0;
  const goesAsSent = isAlone && !sent.expressionUse && writerOf(only.source).readsAsSent(sent, source);
  return (goesAsSent ? [loneTask(split.cuts, federation, context, { asSent: true })] : tasks(calls, [])).map((own) => ({
    ...own,
    writes,
  }));
}
