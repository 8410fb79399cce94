// Cheap questions to a source, of whether a fragment is far smaller than it was estimated to be.
import { PLAN_ROOT } from "../../base/plan-path.js";
import { makeFetch } from "../../plan/build.js";
import { literal } from "../../plan/expr.js";
import { distinctFields } from "../../plan/names.js";
import type { Rel } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import { simpleType } from "../../plan/types.js";
import { Inexpressible } from "../../substrait/refusal.js";
import { fragmentKey } from "../joins/estimate.js";
import { pruneColumns } from "../split/prune.js";
import { type Cut, cutsIn } from "../split/split.js";
import { Support } from "../support/support.js";
import type { Federation } from "./federate.js";
import { loneTask, type Task, type TaskContext } from "./tasks.js";

export interface Gauge {
  /** Gives one row if the fragment has more than `rows`, and none otherwise. */
  readonly task: Task;
  /** The fragment's `fragmentKey`. */
  readonly key: string;
  readonly rows: number;
}

/** These put out their first rows before they have read all, so a gauge that finds many rows ends early. */
const STREAMING: ReadonlySet<Rel["kind"]> = new Set(["read", "filter", "project", "join", "cross"]);

/**
 * Gauges that together show the plan to move at most `budget` bytes. Undefined if no gauge can: the size of a large
 * fragment is known, or would take long to find.
 */
export function gaugesOf(federation: Federation, budget: number, context: TaskContext): Gauge[] | undefined {
  const { split, estimator } = federation;
  const moved = cutsIn(...split.cuts.map(({ rel }) => rel));
  const share = budget / moved.length;

  const gaugeOf = (cut: Cut): Gauge | undefined => {
    let streams = true;
    let isGuessed = estimator.rows(cut.rel) < estimator.unfilteredRows(cut.rel);
    visitShared([cut.rel], (rel) => {
      streams &&= STREAMING.has(rel.kind);
      isGuessed ||= rel.kind === "read" && context.locator.locateRead(rel)?.table.rows === undefined;
      return streams;
    });
    const site = context.sites.find(({ sourceId }) => sourceId === cut.source);
    if (!streams || !isGuessed || site === undefined) return undefined;
    const rows = Math.floor(share / Math.max(1, estimator.width(cut.columns)));
    const [offset, count] = [rows, 1].map((number) => literal(BigInt(number), simpleType("i64"), PLAN_ROOT));
    const columns = cut.columns.slice(0, 1);
    const fetch = makeFetch({ path: cut.rel.path }, { input: cut.rel, offset, count });
    if (!new Support(site).runsNode(fetch)) return undefined;
    const [asking] = pruneColumns([{ ...cut, rel: fetch, columns, fields: distinctFields(columns), keyFilters: [] }]);
    try {
      return { task: loneTask([asking as Cut], federation, context), key: fragmentKey(cut.rel), rows };
    } catch (error) {
      if (error instanceof Inexpressible) return undefined;
      throw error;
    }
  };

  const gauges = moved.filter(({ rel, columns }) => estimator.bytes(rel, columns) > share).map(gaugeOf);
  return split.complete && gauges.length > 0 && gauges.every((gauge) => gauge !== undefined) ? gauges : undefined;
}
