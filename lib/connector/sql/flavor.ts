import type { Value } from "../../plan/expr.js";
import type { OpaqueComparison, OpaqueName } from "../../plan/opaque.js";
import type { Type, TypeKind } from "../../plan/types.js";
import type { Restriction } from "../../planner/support/restrictions.js";
import type { FunctionRow, SqlCall } from "./function-row.js";

/** A value in SQL, an atom or in parentheses, with its type. */
export interface Operand {
  readonly sql: string;
  readonly type: Type;
}

export type Binder = Pick<SqlCall, "once">;

/** Like a function's row, a cast's row yields both the SQL and the capability. */
export interface CastRow {
  readonly from: readonly TypeKind[];
  readonly to: readonly TypeKind[];
  /** An expression of `to`'s storage type. For a value that does not convert it must give NULL, not an error. */
  readonly sql: (value: Operand, to: Type, binder: Binder) => string;
}

export interface UnnestItems {
  readonly items: readonly string[];
  readonly position: string;
  readonly present: string;
  /** Makes a row with no items come out once. */
  readonly atLeastOnce: string;
}

export interface TextColumn {
  readonly name: string;
  readonly type: Type;
  /** Each value as SQL would quote it, such as `2024-01-31 08:00:00`, `-1.5e+21` or `true`. */
  readonly texts: readonly (string | null)[];
}

/** How an engine reads many rows from a few long literals, which it parses far sooner than a literal for each value. */
export interface TextRows {
  /** A query for the rows of columns of one length, each in its storage type. */
  query(columns: readonly TextColumn[]): string;
  /** An IN list of this many literals, or more, is given as such rows. */
  readonly longList?: number;
  /** For an engine that lacks `inputs`: it takes those of a call as such rows, up to this size in Arrow and in SQL. */
  readonly inputs?: { readonly bytes: number; readonly characters: number };
}

/** What an engine may lack altogether. */
export type Feature =
  /** Tables that come with a call. */
  | "inputs"
  | "files"
  /** Used for shared subtrees, and to break up deep plans. An engine without them must restrict `depth`. */
  | "temporary tables"
  | "lateral joins";

/** Where an engine's SQL differs. The compiler does the rest. */
export interface SqlFlavor {
  readonly name: string;
  readonly functions: readonly FunctionRow[];
  /** The first row that has both kinds applies. */
  readonly casts: readonly CastRow[];
  /** Features that the engine lacks. Whatever needs one of them is not advertised. */
  readonly lacks?: readonly Feature[];
  /** Restrictions on relations and expressions. Each is advertised on the entries that it applies to. */
  readonly restrictions?: readonly Restriction[];
  /** Whether it has SEMI JOIN and ANTI JOIN. */
  readonly semiJoins: boolean;
  readonly textRows?: TextRows;
  /** Whether its sessions have `openIceberg`. */
  readonly readsIceberg?: boolean;
  /** Whether the compiler turns correlated subqueries and lateral joins into joins, since the engine's own way is faulty. */
  readonly needsDecorrelation?: boolean;
  /** The same value, in a form whose minimum and maximum the engine computes from its rows, and not from statistics. */
  readonly withoutStatistics?: (value: Operand) => string;
  /** The engine's type that holds the values of a Substrait type, or undefined if there is none. */
  storageType(type: Type): string | undefined;
  /** An atom of the type's storage type. */
  literal(value: Value, type: Type): string;
  /** A condition on two values of one family, with one of SQL's comparison operators. */
  compare(binder: Binder, a: Operand, operator: string, b: Operand): string;
  /** A value as a sort key, if the engine's default order differs from Ferry's. */
  ordered?(value: Operand): string;
  /** How the engine compares values of an opaque type as PostgreSQL does. By default, in no way. */
  comparisons?(name: OpaqueName): readonly OpaqueComparison[];
  /** A value as a key to group by, if the engine tells equal values apart. It is of the same type for a number. */
  identity?(value: Operand): string;
  /** Wraps a query in an optimization fence, so that the engine does not merge it with the query around it. */
  fence?(query: string): string;
  /** A select item that costs nothing unless it is read, and keeps the engine from reordering joins across its query. */
  readonly orderFence?: string;
  /** A value as an operand of IN or ANY, if the engine's default comparison differs from Ferry's. */
  comparable?(binder: Binder, value: Operand): string;
  /** Wraps a column of a result `row`, if the engine's protocol would lose part of it or its size must be checked. */
  sent?(value: Operand, newName: () => string, row: readonly Operand[]): string;
  /** `body`, in which `names` stand for `values`. Undefined if the engine cannot bind names for this body. */
  bind(names: readonly string[], values: readonly string[], body: string): string | undefined;
  /** Wraps a select item so that the engine neither inlines it into a condition nor computes it on other rows. */
  pin(sql: string): string;
  /** An expression of `type` that raises an error with this text, but only when a row reaches it. */
  raise(text: string, type: Type): string;
  /** A lambda as a function's argument. */
  lambda?(parameters: readonly string[], body: string): string;
  /** A struct, list or map of these items. A map's are its keys and values in turn. */
  construct(type: Type, items: readonly string[]): string;
  /** A struct's field by its position, a list's element by its offset, or a map's value by its key. NULL if absent. */
  partOf(value: Operand, where: number | string): string;
  /** Select items that produce one row per item of a list or a map. Absent if the engine cannot unnest. */
  unnest?(source: Operand, firstPosition: number): UnnestItems;
  /** The rows of `query`, each as often as its column `count` says, with the column `number` from 1. */
  repeat?(query: string, columns: { readonly count: string; readonly number: string }, newName: () => string): string;
  /** A column of either term of WITH RECURSIVE, in a form on which the two agree. Absent if the engine has no recursion. */
  readonly recursiveColumn?: (value: Operand) => string;
  /** Rebuilds a struct, list or map from its converted parts. `index` counts the type's inner types. */
  mapNested(value: Operand, convert: (part: Operand, index: number) => string, newName: () => string): string;
}

export const has = ({ lacks = [] }: SqlFlavor, feature: Feature): boolean => !lacks.includes(feature);
