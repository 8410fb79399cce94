// A plan as people read it: one line a relation, with expressions in the manner of SQL.

import { formatDecimal } from "./decimal-text.js";
import type {
  Aggregation,
  Argument,
  Bound,
  Expr,
  Invocation,
  Literal,
  Mask,
  Segment,
  SortKey,
  Subquery,
  Value,
} from "./expr.js";
import type { ReadFiles } from "./files.js";
import { type Computed, isRepetition, type Rel } from "./rel.js";
import { formatType } from "./type-text.js";
import { withNullable } from "./types.js";

/** Past these an expression is cut short, so that the text of a huge plan stays readable. */
const MAX_DEPTH = 12;
const MAX_ITEMS = 24;
const MAX_LENGTH = 400;
const ELLIPSIS = "…";

export interface TextStyle {
  /** Whether each literal, and the names of files, are left out. */
  readonly hidesLiterals: boolean;
  readonly depth: number;
}

export const WITH_LITERALS: TextStyle = { hidesLiterals: false, depth: 0 };
export const WITHOUT_LITERALS: TextStyle = { hidesLiterals: true, depth: 0 };
const HIDDEN = "?";

const deeper = ({ hidesLiterals, depth }: TextStyle): TextStyle => ({ hidesLiterals, depth: depth + 1 });

const OPERATORS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    and: "AND",
    or: "OR",
    equal: "=",
    not_equal: "<>",
    lt: "<",
    lte: "<=",
    gt: ">",
    gte: ">=",
    add: "+",
    subtract: "-",
    multiply: "*",
    divide: "/",
  }),
);
const COMPARISONS = { EQ: "=", NE: "<>", LT: "<", GT: ">", LE: "<=", GE: ">=" } as const;

const shortened = (text: string): string => (text.length > MAX_LENGTH ? text.slice(0, MAX_LENGTH) + ELLIPSIS : text);

function listed<T>(items: readonly T[], text: (item: T) => string, separator = ", "): string {
  const shown = items.slice(0, MAX_ITEMS).map(text);
  if (items.length > MAX_ITEMS) shown.push(`${ELLIPSIS} ${items.length - MAX_ITEMS} more`);
  return shortened(shown.join(separator));
}

function valueText(value: Value): string {
  if (value === null) return "NULL";
  if (typeof value === "string") return `'${shortened(value).replaceAll("'", "''")}'`;
  if (typeof value !== "object") return String(value);
  if (value instanceof Uint8Array) return `x'${Buffer.from(value.subarray(0, MAX_LENGTH)).toString("hex")}'`;
  if (!("months" in value)) return `[${listed(value, valueText)}]`;
  const parts = Object.entries(value).filter(([, count]) => count !== 0n);
  return `interval(${parts.map(([unit, count]) => `${count} ${unit}`).join(" ") || 0})`;
}

const DAY_MS = 86_400_000;

function literalText({ value, type }: Literal): string {
  if (typeof value !== "bigint") return valueText(value);
  if (type.kind === "decimal") return formatDecimal(value, type.scale);
  const day = type.kind === "date" ? new Date(Number(value) * DAY_MS).toJSON() : undefined;
  if (day) return `date '${day.split("T")[0]}'`;
  return type.kind.startsWith("time") ? `${formatType(withNullable(type, false))}(${value})` : String(value);
}

const nameOf = ({ fn }: Invocation): string => fn.name.split(":", 1)[0] ?? fn.name;
const operatorOf = (expr: Expr): string | undefined =>
  expr.kind === "call" && expr.traits && expr.args.length > 1 && expr.options.length === 0
    ? OPERATORS.get(nameOf(expr))
    : undefined;

const sortText = (keys: readonly SortKey[], style: TextStyle): string =>
  listed(
    keys,
    ({ expr, descending, nullsFirst }) =>
      `${exprText(expr, style)}${descending ? " DESC" : ""}${nullsFirst ? " NULLS FIRST" : ""}`,
  );

function callText(call: Invocation | Aggregation, style: TextStyle, inside = ""): string {
  const argument = (arg: Argument): string =>
    arg.kind === "enum" ? arg.value : arg.kind === "type" ? formatType(arg.type) : exprText(arg, style);
  const distinct = "distinct" in call && call.distinct ? "DISTINCT " : "";
  const options = call.options.map(({ name, preference }) => `; ${name}=${preference.join("|")}`).join("");
  return `${nameOf(call)}(${distinct}${listed(call.args, argument)}${inside}${options})`;
}

function subqueryText({ test, needles }: Subquery, operand: (expr: Expr) => string): string {
  const values = needles.length === 1 ? listed(needles, operand) : `(${listed(needles, operand)})`;
  if ("comparison" in test) return `${values} ${COMPARISONS[test.comparison]} ${test.kind.toUpperCase()} (subquery)`;
  if (test.kind === "scalar") return "(subquery)";
  return test.kind === "in" ? `${values} IN (subquery)` : `${test.kind.toUpperCase()} (subquery)`;
}

function maskText(mask: Mask | undefined): string {
  if (mask === undefined) return "";
  if (mask.kind === "list") return `[*]${maskText(mask.child)}`;
  return `{${listed(mask.items, ({ field, child }) => field + maskText(child))}}`;
}

function segmentText(segment: Segment, { hidesLiterals }: TextStyle): string {
  if (segment.kind === "mask") return maskText(segment.mask);
  if (segment.kind === "field") return `.${segment.index}`;
  if (hidesLiterals) return `[${HIDDEN}]`;
  return `[${segment.kind === "key" ? literalText(segment.key) : segment.offset}]`;
}

export function exprText(expr: Expr, style = WITH_LITERALS): string {
  if (style.depth > MAX_DEPTH) return ELLIPSIS;
  const inner = (child: Expr): string => exprText(child, deeper(style));
  const operand = (child: Expr): string => (operatorOf(child) ? `(${inner(child)})` : inner(child));
  const row = (items: readonly Expr[]): string =>
    items.length === 1 ? listed(items, operand) : `(${listed(items, inner)})`;
  switch (expr.kind) {
    case "column":
    case "parameter":
      return expr.column.name;
    case "variable":
      return typeof expr.name === "number" ? `?${expr.name}` : expr.name;
    case "access":
      return operand(expr.input) + segmentText(expr.segment, style);
    case "nested":
      return `${expr.type.kind}(${listed(expr.items, inner)})`;
    case "lambda":
      return `(${listed(expr.parameters, ({ name }) => name)}) -> ${inner(expr.body)}`;
    case "invoke":
      return `(${inner(expr.lambda)})(${listed(expr.args, inner)})`;
    case "literal":
      return style.hidesLiterals ? HIDDEN : literalText(expr);
    case "call": {
      const operator = operatorOf(expr);
      return operator ? listed(expr.args as Expr[], operand, ` ${operator} `) : callText(expr, deeper(style));
    }
    case "window": {
      const bound = (b: Bound): string => ("offset" in b ? `${inner(b.offset)} ${b.kind}` : b.kind);
      const bounded = expr.lower.kind !== "unbounded" || expr.upper.kind !== "unbounded";
      const over = [
        expr.partitions.length > 0 && `PARTITION BY ${listed(expr.partitions, inner)}`,
        expr.sorts.length > 0 && `ORDER BY ${sortText(expr.sorts, deeper(style))}`,
        bounded && `${expr.frame} ${bound(expr.lower)} to ${bound(expr.upper)}`,
      ];
      return `${callText(expr, deeper(style))} OVER (${over.filter(Boolean).join(" ")})`;
    }
    case "cast":
      return `${expr.onFailure === "RETURN_NULL" ? "try_" : ""}cast(${inner(expr.input)} AS ${formatType(withNullable(expr.type, false))})`;
    case "case": {
      const branches = listed(expr.branches, ({ when, result }) => `WHEN ${inner(when)} THEN ${inner(result)}`, " ");
      const otherwise = expr.otherwise && `ELSE ${inner(expr.otherwise)}`;
      return ["CASE", expr.subject && inner(expr.subject), branches, otherwise, "END"].filter(Boolean).join(" ");
    }
    case "in_list":
      return `${row(expr.values)} IN (${listed(expr.rows, row)})`;
    case "subquery":
      return subqueryText(expr, operand);
  }
}

const conditionsText = (conditions: readonly Expr[], style: TextStyle): string =>
  listed(
    conditions,
    (condition) =>
      conditions.length > 1 && operatorOf(condition) === "OR"
        ? `(${exprText(condition, style)})`
        : exprText(condition, style),
    " AND ",
  );

const columnsText = ({ output }: Rel): string => `[${listed(output, ({ name }) => name)}]`;

function filesText({ items, iceberg }: ReadFiles, { hidesLiterals }: TextStyle): string {
  // A path can hold the values of partitions, and a URL a signature.
  if (hidesLiterals) return `files(${HIDDEN})`;
  if (iceberg === undefined) return listed(items, ({ uri }) => uri);
  const { metadataUri, snapshotId, snapshotMicros } = iceberg;
  if (snapshotId !== undefined) return `${metadataUri} snapshot ${snapshotId}`;
  return snapshotMicros === undefined ? metadataUri : `${metadataUri} as of ${snapshotMicros} µs`;
}

const tableText = ({ table }: { readonly table: readonly string[] }): string => shortened(table.join("."));

const words = (name: string): string => name.toLowerCase().replaceAll("_", " ");

/** A relation's own line, without its inputs. */
export function relText(rel: Rel, style = WITH_LITERALS): [operator: string, detail: string] {
  const text = (expr: Expr): string => exprText(expr, style);
  const computedText = ({ column, expr }: Computed): string =>
    expr.kind === "column" ? text(expr) : `${column.name} := ${text(expr)}`;
  switch (rel.kind) {
    case "read":
      return ["Read", `${rel.files ? filesText(rel.files, style) : tableText(rel)} ${columnsText(rel)}`];
    case "reference":
      return ["Shared", columnsText(rel)];
    case "expand":
      return ["Expand", `${rel.copies} times: ${listed(rel.fields, ({ values }) => listed(values, text, " | "))}`];
    case "unnest":
      if (isRepetition(rel)) return ["Repeat", `${text(rel.source)} times`];
      return ["Unnest", `${rel.outer ? "outer " : ""}${text(rel.source)}`];
    case "recursive":
      return ["Recursive", `${rel.distinct ? "distinct " : ""}${columnsText(rel)}`];
    case "working":
      return ["Working", columnsText(rel)];
    case "exchange":
      return ["Exchange", `${words(rel.distribution)} ${listed(rel.keys, text)}`.trim()];
    case "write":
      return ["Write", `${rel.operation === "CTAS" ? "create" : words(rel.operation)} ${tableText(rel)}`];
    case "update": {
      const where = rel.conditions.length > 0 ? ` where ${conditionsText(rel.conditions, style)}` : "";
      const set = listed(rel.assignments, ({ column, expr }) => `${column.name} := ${text(expr)}`);
      return ["Update", `${tableText(rel)} set ${set}${where}`];
    }
    case "ddl":
      return ["DDL", `${words(rel.operation)} ${words(rel.object)} ${tableText(rel)}`];
    case "values":
      return ["Values", `${rel.rows.length} ${rel.rows.length === 1 ? "row" : "rows"} ${columnsText(rel)}`];
    case "filter":
      return ["Filter", conditionsText(rel.conditions, style)];
    case "project":
      return ["Project", listed(rel.computed, computedText)];
    case "cross":
      return ["Cross", ""];
    case "join": {
      const on = rel.conditions.length > 0 ? ` on ${conditionsText(rel.conditions, style)}` : "";
      return ["Join", `${words(rel.type)}${rel.form ? ` (${words(rel.form).replace(" join", "")})` : ""}${on}`];
    }
    case "aggregate": {
      const measures = listed(rel.measures, ({ column, call, filter }) => {
        const order = call.sorts.length > 0 ? ` ORDER BY ${sortText(call.sorts, deeper(style))}` : "";
        return `${column.name} := ${callText(call, deeper(style), order)}${filter ? ` FILTER (${text(filter)})` : ""}`;
      });
      const keys = (set: readonly number[]): string => listed(set, (i) => computedText(rel.keys[i] as Computed));
      const sets = listed(rel.sets, (set) => (rel.setIndex ? `(${keys(set)})` : keys(set)));
      return ["Aggregate", [measures, sets && `by ${sets}`].filter(Boolean).join(" ")];
    }
    case "sort":
      return ["Sort", sortText(rel.order, style)];
    case "fetch": {
      const parts = [
        rel.count ? text(rel.count) : "all",
        rel.offset && `after ${text(rel.offset)}`,
        rel.withTies && "with ties",
      ];
      return ["Fetch", parts.filter(Boolean).join(" ")];
    }
    case "set":
      return ["Set", words(rel.operation)];
    case "kept":
      return ["Kept", `${rel.label}, as sent`];
    case "fragment":
      return ["Fragment", `${rel.name} ${columnsText(rel)}`];
  }
}
