import { makeFragment } from "../../plan/build.js";
import { changesData } from "../../plan/effects.js";
import type { Column, Expr } from "../../plan/expr.js";
import { applyNames, distinctFields } from "../../plan/names.js";
import type { Fragment, KeyFilter, Output, Plan, Reference, Rel, Root } from "../../plan/rel.js";
import { mapInner } from "../../plan/rel-walk.js";
import { sharedRewriter, visitShared } from "../../plan/shared.js";
import type { Field } from "../../plan/types.js";
import { applyPushdownRules } from "../rules/index.js";
import type { Support } from "../support/support.js";
import { Placer } from "./place.js";
import { pruneColumns } from "./prune.js";
import { pushExpressions } from "./push-expressions.js";
import { restoreOrder } from "./restore-order.js";

/** A part of a plan that runs at a source, and the table that it makes. */
export interface Cut extends Output {
  readonly name: string;
  readonly source: string;
  /** One for each of `columns`. */
  readonly fields: readonly Field[];
  readonly keyFilters?: readonly KeyFilter[] | undefined;
}

export interface Split {
  /** Whether all of the plan runs. The cuts are then its results, each in its root's order, and nothing is left. */
  readonly complete: boolean;
  /** The plan with a `fragment` node at each cut. Unless `complete`, this is the residual. */
  readonly roots: readonly Root[];
  /** The outermost fragments. */
  readonly cuts: readonly Cut[];
}

/** Makes the columns for values that a rewrite computes early. */
export function columnMaker(plan: Plan): (expr: Expr) => Column {
  let id = plan.nextColumnId;
  return ({ type }) => ({ id, type, name: `part_${id++}` });
}

/** The roots that the caller gets rows for. A root that writes is always included. */
export function resultsOf({ roots }: Plan): readonly Root[] {
  if (roots.every(({ names }) => names === undefined)) return roots;
  return roots.filter(({ names, rel }) => names !== undefined || changesData(rel));
}

/** Names every fragment, including inner ones, avoiding the names of the plan's tables and the call's inputs. */
export function nameFragments(roots: readonly Root[], reserved: Iterable<string>): Root[] {
  const taken = new Set([...reserved].map((name) => name.toLowerCase()));
  const reserve = (rel: Rel): boolean => {
    if ("table" in rel && rel.table) taken.add(rel.table.join(".").toLowerCase());
    if (rel.kind === "ddl" && rel.view) visitShared([rel.view.rel], reserve);
    return true;
  };
  visitShared(
    roots.map(({ rel }) => rel),
    reserve,
  );
  const prefix = roots[0]?.fragmentPrefix ?? "fragment_";
  let next = 0;
  const nameShared = sharedRewriter(({ rel }) => name(rel));
  const name = (rel: Rel): Rel => {
    if (rel.kind === "reference") return nameShared(rel);
    if (rel.kind !== "fragment") return mapInner(rel, name);
    while (taken.has(`${prefix}${next}`)) next++;
    return { ...rel, name: `${prefix}${next++}`, input: name(rel.input) };
  };
  return roots.map((root) => ({ ...root, rel: name(root.rel) }));
}

/** The outermost fragments in some relations, as the tables that they read. Those of one name are one table. */
export function cutsIn(...roots: Rel[]): Cut[] {
  const cuts: Cut[] = [];
  const names = new Set<string>();
  visitShared(roots, (rel) => {
    if (rel.kind !== "fragment") return true;
    const { name, source, input, output, keyFilters } = rel;
    if (name !== "" && names.has(name)) return false;
    names.add(name);
    cuts.push({ name, source, rel: input, columns: output, fields: distinctFields(output), keyFilters });
    return false;
  });
  return cuts;
}

function resultCut({ rel, columns, names }: Root): Cut {
  const { name, source, input } = rel as Fragment;
  const types = columns.map(({ type }) => type);
  return {
    name,
    source,
    rel: input,
    columns,
    fields: names?.length ? applyNames(types, names) : distinctFields(columns),
  };
}

/** Finishes a plan whose fragments are placed. If `complete`, each root is one fragment. */
export function finishSplit(placed: readonly Root[], complete: boolean, reserved: Iterable<string> = []): Split {
  const ordered = placed.map((root) => {
    const { rel } = root;
    // A complete result is streamed in order, so only the fragments inside it lose their order.
    if (complete && rel.kind === "fragment") return { ...root, rel: { ...rel, input: restoreOrder(rel.input, true) } };
    return { ...root, rel: restoreOrder(rel, true) };
  });
  return splitOf(nameFragments(pruneColumns(ordered), reserved), complete);
}

/** For roots whose fragments have their names. */
export const splitOf = (roots: readonly Root[], complete: boolean): Split => ({
  complete,
  roots,
  cuts: complete ? roots.map(resultCut) : cutsIn(...roots.map(({ rel }) => rel)),
});

const uncutShared: (reference: Reference) => Reference = sharedRewriter(({ rel }) => uncut(rel));

function uncut(rel: Rel): Rel {
  if (rel.kind === "reference") return uncutShared(rel);
  return rel.kind === "fragment" ? rel.input : mapInner(rel, uncut);
}

/** Cuts a plan into the largest parts that one site can run exactly, and the rest. */
export function split(plan: Plan, support: Support, newColumn: (expr: Expr) => Column = columnMaker(plan)): Split {
  const { sourceId, inputs = [] } = support.site;
  const reserved = inputs.map(({ name }) => name.join("."));
  const asWhole = (results: readonly Root[]): Split | undefined => {
    if (results.map(({ rel }) => support.completes(rel)).includes(false)) return undefined;
    const whole = results.map((root) => ({ ...root, rel: makeFragment(root.rel, sourceId) }));
    return finishSplit(whole, true, reserved);
  };
  const whole = asWhole(pruneColumns(resultsOf(plan)));
  if (whole) return whole;
  const placer = new Placer(support);
  const cut = pruneColumns(plan.roots).map((root) => ({ ...root, rel: placer.placeOutput(root) }));
  // Moving conditions may have removed the only obstacle, such as the AND of a join.
  const rewritten = asWhole(resultsOf({ ...plan, roots: cut }).map((root) => ({ ...root, rel: uncut(root.rel) })));
  if (rewritten) return rewritten;
  const placed = cut.map((root) => ({
    ...root,
    rel: applyPushdownRules(pushExpressions(root.rel, support, newColumn), {
      supportOf: () => support,
      newColumn,
    }),
  }));
  return finishSplit(placed, false, reserved);
}
