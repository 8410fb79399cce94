import { quoted } from "../../base/error.js";
import type { PlanPath } from "../../base/plan-path.js";
import { takesInputs } from "../../capabilities/dialect.js";
import type { Column, Expr } from "../../plan/expr.js";
import { childrenOf, memoized, memoizedExpr } from "../../plan/expr-walk.js";
import type { Ddl, Fragment, Read, Rel, Update, Write } from "../../plan/rel.js";
import { storedType, type TableInfo } from "../../plan/table.js";
import { formatType } from "../../plan/type-text.js";
import type { Type } from "../../plan/types.js";
import { expressionsOf, inputsOf, outerColumns, visitRel } from "../../plan/uses.js";
import { callObstacle, expressionObstacle, type Obstacle, relationObstacle, typeObstacle } from "./obstacles.js";
import { brokenByRel } from "./restrictions.js";
import { bindColumns, describeMissingTable, dotted, findTable, type Site, tableFor } from "./site.js";
import { hasTextForm, INPUT_NOT_TAKEN, smallInputBytes, whyNotTaken } from "./small-inputs.js";

/** A site that invokes lambdas need not take them as arguments. */
const partsOf = (expr: Expr): readonly Expr[] =>
  expr.kind === "invoke" ? [...expr.args, expr.lambda.body] : childrenOf(expr);

/** What one site can run. Answers are remembered, so asking at every level of a deep plan stays linear. */
export class Support {
  /** With `bytesOf`, which estimates their size, other sources' fragments can be sent here as inputs. */
  constructor(
    readonly site: Site,
    readonly bytesOf?: (fragment: Fragment) => number,
  ) {}

  has(relation: string): boolean {
    return this.site.dialect.relations.has(relation);
  }

  /** Whether a filter or projection that is added to a fragment keeps within the site's limits of depth and width. */
  hasRoomFor(kind: "FILTER" | "PROJECT", added: () => Rel): boolean {
    const { requires = [] } = this.site.dialect.relations.get(kind) ?? {};
    if (this.site.unwritable && this.#unwritable(added())) return false;
    return requires.every((restriction) => brokenByRel(restriction, added()) === undefined);
  }

  /** Whether the whole expression runs here, with its subqueries. */
  readonly runsExpr: (expr: Expr) => boolean = memoizedExpr(
    (expr) =>
      expressionObstacle(this.site.dialect, expr) === undefined &&
      this.#unwritable(expr) === undefined &&
      partsOf(expr).every(this.runsExpr) &&
      (expr.kind !== "subquery" || this.runs(expr.rows.rel)),
  );

  /** Whether this relation runs here, given its inputs. */
  readonly runsNode: (rel: Rel) => boolean = memoized(
    (rel) =>
      rel.kind !== "kept" &&
      (rel.kind !== "fragment" || this.#takes(rel)) &&
      this.#ownObstacles(rel).length === 0 &&
      expressionsOf(rel).every(this.runsExpr),
  );

  /** Whether this relation runs here with all below it. */
  readonly runs: (rel: Rel) => boolean = memoized((rel) => {
    // No short circuit: every read is checked, so that a schema mismatch is always an error.
    const below = rel.kind === "fragment" ? [] : rel.kind === "reference" ? [rel.target.rel] : inputsOf(rel);
    const inputs = below.map(this.runs);
    return this.runsNode(rel) && !inputs.includes(false);
  });

  /** Whether this relation can be a fragment: it runs here, and needs no row of a query around it. */
  completes(rel: Rel): boolean {
    return this.runs(rel) && outerColumns(rel).size === 0;
  }

  /** Why this relation does not run here, leaving aside its inputs and those of its subqueries. */
  obstacles(rel: Rel): Obstacle[] {
    const found = this.#ownObstacles(rel);
    const visit = (node: Expr): void => {
      // A column's type is reported where the column is made.
      const obstacle =
        node.kind === "column" && node.type.kind === "unknown"
          ? undefined
          : (expressionObstacle(this.site.dialect, node) ?? this.#unwritable(node));
      if (obstacle) found.push({ ...obstacle, path: node.path });
      partsOf(node).forEach(visit);
    };
    expressionsOf(rel).forEach(visit);
    return found;
  }

  #takes(fragment: Fragment): boolean {
    const { dialect } = this.site;
    if (this.bytesOf === undefined) return false;
    if (takesInputs(dialect)) return true;
    const maxBytes = smallInputBytes(dialect);
    if (maxBytes === undefined) return false;
    return fragment.output.every(({ type }) => hasTextForm(type)) && this.bytesOf(fragment) <= maxBytes;
  }

  #inputObstacle(use: Read | Write | Update, input: TableInfo): Omit<Obstacle, "path"> | undefined {
    const maxBytes = smallInputBytes(this.site.dialect);
    if (maxBytes === undefined) {
      const message = `${quoted(dotted(input.name))} is an input of the call, and this executor reads only its own tables`;
      return { code: "unsupported_relation", message };
    }
    const stored = ({ id, type }: Column): Type | undefined => {
      const column = bindColumns(use, input).get(id);
      return column && storedType(column, type);
    };
    const message = whyNotTaken(input, maxBytes, { columns: use.output, stored });
    return message === undefined ? undefined : { code: INPUT_NOT_TAKEN, message };
  }

  #unwritable(node: Rel | Expr): Omit<Obstacle, "path"> | undefined {
    const found = this.site.unwritable?.find(({ kind, path }) => kind === node.kind && path === node.path);
    if (found === undefined) return undefined;
    const message = `this cannot be written for source ${quoted(this.site.sourceId)}: ${found.problem}`;
    return { code: "output" in node ? "unsupported_relation" : "unsupported_expression", message };
  }

  #ownObstacles(rel: Rel): Obstacle[] {
    if (rel.kind === "kept") return rel.obstacle ? [{ ...rel.obstacle, code: "not_understood" }] : [];
    const { dialect } = this.site;
    const at = (path: PlanPath, obstacle: Omit<Obstacle, "path"> | undefined): Obstacle[] =>
      obstacle ? [{ ...obstacle, path }] : [];
    const makesColumns = inputsOf(rel).length === 0 || ["set", "expand", "write", "fragment"].includes(rel.kind);
    const made = rel.kind === "ddl" ? rel.fields : rel.kind === "update" ? rel.schema : makesColumns ? rel.output : [];
    const kindObstacle = at(rel.path, relationObstacle(dialect, rel) ?? this.#unwritable(rel));
    const isChange = rel.kind === "update" || (rel.kind === "write" && rel.operation !== "CTAS");
    return [
      ...kindObstacle,
      ...(rel.kind === "read" || (isChange && kindObstacle.length === 0)
        ? this.#tableObstacles(rel as Read | Write | Update)
        : []),
      ...(rel.kind === "ddl" && kindObstacle.length === 0 ? this.#ddlObstacles(rel) : []),
      ...made.flatMap(({ type }) => at(rel.path, typeObstacle(dialect, type))),
      ...(rel.kind === "aggregate"
        ? rel.measures.flatMap(({ call }) => at(call.path, callObstacle(dialect, call)))
        : []),
    ];
  }

  #tableObstacles(use: Read | Write | Update): Obstacle[] {
    const { path } = use;
    const table = tableFor(this.site, use);
    if ("unavailable" in table) return [{ path, code: "unknown_table", message: table.unavailable }];
    const isRestricted = this.site.inputs?.includes(table) && !takesInputs(this.site.dialect);
    const untaken = isRestricted && this.#inputObstacle(use, table);
    if (untaken) return [{ ...untaken, path }];
    if (use.kind !== "read" && !table.writable) {
      return [
        { path, code: "unsupported_relation", message: `table ${quoted(dotted(table.name))} cannot be written to` },
      ];
    }
    const columns = bindColumns(use, table);
    return (use.kind === "read" ? use.output : use.schema).flatMap(({ id, type }): Obstacle[] => {
      const column = columns.get(id);
      if (column === undefined || storedType(column, type) || column.onlyNulls) return [];
      if (column.behavesAs === "variant") return [];
      const remedy = column.exactType ? `; declare it as ${formatType(column.exactType)}` : "";
      const cause = column.problem
        ? `cannot be read: ${[column.problem, column.remedy].filter(Boolean).join("; ")}`
        : `is of type ${column.nativeType}, which Substrait lacks${remedy}`;
      return [{ path, code: "unsupported_type", message: `column ${quoted(column.name)} ${cause}` }];
    });
  }

  #ddlObstacles({ path, operation, table, view }: Ddl): Obstacle[] {
    if ((operation === "DROP" || operation === "ALTER") && !findTable(this.site, table)) {
      return [{ path, code: "unknown_table", message: describeMissingTable([this.site], table) }];
    }
    if (view === undefined) return [];
    // A view outlives the call, so it cannot use the call's inputs or files.
    const lasting = new Support({ ...this.site, inputs: [], files: undefined });
    const found: Obstacle[] = [];
    visitRel(view.rel, (rel) => {
      found.push(...lasting.obstacles(rel));
      if (rel.kind === "reference")
        found.push({ path, code: "unsupported_relation", message: "a view cannot share a subtree" });
      return true;
    });
    return found;
  }
}
