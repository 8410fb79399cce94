import {
  type Argument,
  type Bound,
  type Expr,
  type Invocation,
  isExpr,
  type Lambda,
  type SortKey,
  valuesAmong,
} from "./expr.js";

/** `guarded` is true for a child that is evaluated only for some of its parent's rows. */
export type ExprMapper = (child: Expr, guarded: boolean) => Expr;

/** Maps a list, and returns the same list if nothing changed. */
export function mapSame<T>(items: readonly T[], f: (item: T, index: number) => T): readonly T[] {
  const mapped = items.map(f);
  return mapped.every((item, i) => item === items[i]) ? items : mapped;
}

/** Sets fields, and returns the same node if all of them have these values already. */
export function withSame<T extends object>(node: T, fields: Partial<T>): T {
  for (const key in fields) if (fields[key] !== node[key]) return { ...node, ...fields };
  return node;
}

export const mapSortKeys = (keys: readonly SortKey[], f: (expr: Expr) => Expr): readonly SortKey[] =>
  mapSame(keys, (key) => withSame(key, { expr: f(key.expr) }));

/** An unknown function may evaluate its arguments in any way, so all of them count as guarded. */
export const mapArguments = ({ args, traits }: Invocation, f: ExprMapper): readonly Argument[] =>
  mapSame(args, (arg, i) => (isExpr(arg) ? f(arg, traits === undefined || (traits.lazy && i > 0)) : arg));

/** A list may have a million rows of one item, so those make no garbage. */
function mapRow(row: readonly Expr[], f: ExprMapper): readonly Expr[] {
  if (row.length !== 1) return mapSame(row, (item) => f(item, true));
  const item = f(row[0] as Expr, true);
  return item === row[0] ? row : [item];
}

/** Replaces an expression's children. A subquery's relation is not among them. */
export function mapChildren(expr: Expr, f: ExprMapper): Expr {
  const always = (child: Expr): Expr => f(child, false);
  switch (expr.kind) {
    case "column":
    case "literal":
    case "parameter":
    case "variable":
      return expr;
    case "nested":
      return withSame(expr, { items: mapSame(expr.items, always) });
    case "lambda":
      return withSame(expr, { body: f(expr.body, true) });
    case "invoke":
      return withSame(expr, { args: mapSame(expr.args, always), lambda: always(expr.lambda) as Lambda });
    case "call":
      return withSame(expr, { args: mapArguments(expr, f) });
    case "window": {
      const bound = (b: Bound): Bound => ("offset" in b ? withSame(b, { offset: f(b.offset, true) }) : b);
      return withSame(expr, {
        args: mapArguments(expr, (child) => f(child, true)),
        partitions: mapSame(expr.partitions, always),
        sorts: mapSortKeys(expr.sorts, always),
        lower: bound(expr.lower),
        upper: bound(expr.upper),
      });
    }
    case "cast":
    case "access":
      return withSame(expr, { input: always(expr.input) });
    case "case":
      return withSame(expr, {
        subject: expr.subject && always(expr.subject),
        branches: mapSame(expr.branches, (branch, i) =>
          withSame(branch, { when: f(branch.when, i > 0), result: f(branch.result, true) }),
        ),
        otherwise: expr.otherwise && f(expr.otherwise, true),
      });
    case "in_list":
      return withSame(expr, {
        values: mapSame(expr.values, always),
        rows: mapSame(expr.rows, (row) => mapRow(row, f)),
      });
    case "subquery":
      return withSame(expr, { needles: mapSame(expr.needles, always) });
  }
}

const NO_CHILDREN: readonly Expr[] = [];

const isLeaf = ({ kind }: Expr): boolean => kind === "column" || kind === "literal";

export function childrenOf(expr: Expr): readonly Expr[] {
  // Fast paths for the commonest nodes, for which `mapChildren` would dominate the cost of a pass.
  if (isLeaf(expr)) return NO_CHILDREN;
  if (expr.kind === "call") return valuesAmong(expr.args);
  return expr.kind === "in_list" ? childrenOfList(expr) : collectChildren(expr);
}

function collectChildren(expr: Expr): readonly Expr[] {
  const children: Expr[] = [];
  mapChildren(expr, (child) => {
    children.push(child);
    return child;
  });
  return children;
}

/** Calls `visit` on an expression and all below it, parents first. */
export function visitExpr(expr: Expr, visit: (expr: Expr) => void): void {
  visit(expr);
  for (const child of childrenOf(expr)) visitExpr(child, visit);
}

const NOTHING = Symbol("nothing");

/** Remembers a function of an immutable node, so that asking at every level of a deep plan stays linear. */
export function memoized<Node extends object, Result>(compute: (node: Node) => Result): (node: Node) => Result {
  const known = new WeakMap<Node, Result | typeof NOTHING>();
  return (node) => {
    const found = known.get(node);
    if (found !== undefined) return (found === NOTHING ? undefined : found) as Result;
    const result = compute(node);
    known.set(node, result === undefined ? NOTHING : result);
    return result;
  };
}

const childrenOfList = memoized(collectChildren);

/** Like `memoized`, but does not cache leaves, which are quicker to compute than to look up. */
export function memoizedExpr<Result>(compute: (expr: Expr) => Result): (expr: Expr) => Result {
  const remembered = memoized(compute);
  return (expr) => (isLeaf(expr) ? compute(expr) : remembered(expr));
}
