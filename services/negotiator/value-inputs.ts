// Many values reach a source far sooner as an Arrow input than as literals, which it would decode and plan one by one.

import { type Dialect, takesInputs } from "../../lib/capabilities/dialect.js";
import { rowsToArrow } from "../../lib/connector/write-rows.js";
import type { Column, Expr, InList, Value } from "../../lib/plan/expr.js";
import type { Plan, Rel } from "../../lib/plan/rel.js";
import { mapInner, mapRel } from "../../lib/plan/rel-walk.js";
import { sameValues, type Type, withNullable } from "../../lib/plan/types.js";
import { outerColumns } from "../../lib/plan/uses.js";
import type { CarriedInput } from "../../lib/planner/federate/tasks.js";
import { amongRows, isKeyType, takesRows } from "../../lib/planner/rules/join-keys.js";
import { Support } from "../../lib/planner/support/support.js";
import { tablesNamed } from "../../lib/planner/support/wanted-tables.js";

/** A source skips files and partitions by the items of a list, so all but the longest stay lists. */
const LONG_LIST = 10_000;

interface ValueInputOptions {
  /** What the inputs' names start with. */
  readonly prefix: string;
  readonly newColumn: (expr: Expr) => Column;
  readonly maxBytes?: number | undefined;
}

/** The inputs that one task carries. */
export class ValueInputs {
  readonly inputs: CarriedInput[] = [];
  readonly #plan: Plan;
  readonly #options: ValueInputOptions;
  #room: number;

  constructor(plan: Plan, options: ValueInputOptions) {
    this.#plan = plan;
    this.#options = options;
    this.#room = options.maxBytes ?? Number.POSITIVE_INFINITY;
  }

  /** The test that `needle` is among the values, which have `type`. Undefined if the source has no room for them. */
  test(needle: Expr, values: readonly Value[], type: Type): Expr | undefined {
    const column = { ...this.#options.newColumn(needle), name: "value", type };
    const rows = values.map((value) => [value]);
    const arrowIpc = rowsToArrow([column], rows);
    if (arrowIpc.length > this.#room) return undefined;
    this.#room -= arrowIpc.length;
    // An input would hide a table of its name.
    const taken = new Set(tablesNamed(this.#plan).map(({ name }) => name.toLowerCase()));
    let name = `${this.#options.prefix}${this.inputs.length}`;
    while (taken.has(name)) name += "_";
    this.inputs.push({ name, arrowIpc });
    const schema = [column];
    return amongRows(needle, { kind: "read", path: needle.path, table: [name], schema, output: schema, order: [] });
  }
}

/** The literals of a long list, if each is of the type of the value that is looked for. */
function listedValues({ values: [needle, other], rows }: InList): Value[] | undefined {
  if (needle === undefined || other !== undefined || rows.length < LONG_LIST || !isKeyType(needle.type))
    return undefined;
  const values: Value[] = [];
  for (const [item] of rows) {
    if (item?.kind !== "literal" || !sameValues(item.type, needle.type)) return undefined;
    values.push(item.value);
  }
  return values;
}

/** A fragment's body, with the long IN lists among the conditions of its filters read from `inputs`. */
export function withListsAsInputs(body: Rel, dialect: Dialect, inputs: ValueInputs): Rel {
  if (!takesInputs(dialect)) return body;
  const support = new Support({ sourceId: "", dialect, tables: [] }, () => 0);
  const replace = (condition: Expr, rel: Rel): Expr => {
    const values = condition.kind === "in_list" ? listedValues(condition) : undefined;
    const [needle] = values ? (condition as InList).values : [];
    if (!values || !needle || outerColumns(rel).size > 0 || !takesRows(support, needle)) return condition;
    return inputs.test(needle, values, withNullable(needle.type, true)) ?? condition;
  };
  const visit = (rel: Rel): Rel => {
    if (rel.kind === "fragment") return rel;
    return mapInner(rel.kind === "filter" ? mapRel(rel, { expr: (one) => replace(one, rel) }) : rel, visit);
  };
  return visit(body);
}
