import type { PlanPath } from "../base/plan-path.js";
import type { Aggregation, Column, ColumnRef, Expr, Literal, SortKey } from "./expr.js";
import type { ReadFiles } from "./files.js";
import type { Field } from "./types.js";

/** A relation's columns by position: what a root, a set operation, a subquery or a kept relation takes from it. */
export interface Output {
  readonly rel: Rel;
  /** A column may come twice. */
  readonly columns: readonly Column[];
}

/** In a `lateral_join`, the right input may refer to the columns of the left. */
export type Form = "hash_join" | "merge_join" | "nested_loop_join" | "lateral_join" | "window" | "top_n";

/** Where a relation stands in the plan as sent. */
export interface Origin {
  readonly path: PlanPath;
  /** Hints and optimizations as sent. They never change the result, and only the wire layer reads them. */
  readonly advice?: unknown;
  /**
   * The physical relation that a join, a projection or a fetch was sent as, so that it is written back the same way.
   */
  readonly form?: Form | undefined;
  /** On a relation that a pushdown rule added, the name of that rule. */
  readonly rule?: string | undefined;
}

interface Node<Kind extends string> extends Origin {
  readonly kind: Kind;
  /** The columns that a parent may use, each once. Emits are resolved on reading, so their order means nothing. */
  readonly output: readonly Column[];
  /** The order of the rows; empty if they have none. Its keys use only columns of `output`, and outer ones. */
  readonly order: readonly SortKey[];
}

export interface Computed {
  readonly column: Column;
  readonly expr: Expr;
}

export interface Read extends Node<"read"> {
  /** Empty for a read of files. */
  readonly table: readonly string[];
  readonly files?: ReadFiles | undefined;
  /** Why no site can serve this read. Set if the plan lacks something that is needed to read the rows. */
  readonly withheld?: string | undefined;
  /** Every column that the plan declares, under its name in the table. */
  readonly schema: readonly Column[];
  /** For a reader that numbers type variations itself: the number of each column's, by position. */
  readonly variations?: readonly number[] | undefined;
}

export interface Values extends Node<"values"> {
  /** Each row has one expression per output column. */
  readonly rows: readonly (readonly Expr[])[];
}

export interface Filter extends Node<"filter"> {
  readonly input: Rel;
  /** All must be true. An earlier one may guard a later one against errors. */
  readonly conditions: readonly Expr[];
}

export interface Project extends Node<"project"> {
  readonly input: Rel;
  readonly computed: readonly Computed[];
}

export interface Cross extends Node<"cross"> {
  readonly left: Rel;
  readonly right: Rel;
}

export const JOIN_TYPES = [
  "INNER",
  "OUTER",
  "LEFT",
  "RIGHT",
  "LEFT_SEMI",
  "RIGHT_SEMI",
  "LEFT_ANTI",
  "RIGHT_ANTI",
  "LEFT_SINGLE",
  "RIGHT_SINGLE",
  "LEFT_MARK",
  "RIGHT_MARK",
] as const;
export type JoinType = (typeof JOIN_TYPES)[number];

export interface Join extends Node<"join"> {
  readonly type: JoinType;
  readonly left: Rel;
  readonly right: Rel;
  /** A pair matches if all are true. */
  readonly conditions: readonly Expr[];
  /** The extra column of a mark join. */
  readonly mark: Column | undefined;
}

export interface Measure {
  readonly column: Column;
  readonly call: Aggregation;
  readonly filter: Expr | undefined;
}

export interface Aggregate extends Node<"aggregate"> {
  readonly input: Rel;
  readonly keys: readonly Computed[];
  /** Each grouping set, as indexes into `keys`. There is at least one, which may be empty. */
  readonly sets: readonly (readonly number[])[];
  readonly measures: readonly Measure[];
  /** With several sets, the position of the one that made the row. */
  readonly setIndex: Column | undefined;
}

/** Its keys are its `order`. */
export interface Sort extends Node<"sort"> {
  readonly input: Rel;
}

export interface Fetch extends Node<"fetch"> {
  readonly input: Rel;
  /** Constant expressions. Absent or NULL means no offset, and all rows. */
  readonly offset: Expr | undefined;
  readonly count: Expr | undefined;
  /** Rows that tie with the last one in the order come too. */
  readonly withTies?: boolean | undefined;
  /**
   * Applies the limit separately to each value of this column. Only the SQL compiler sets it; Substrait cannot express
   * it.
   */
  readonly per?: Column | undefined;
}

export const SET_OPERATIONS = [
  "MINUS_PRIMARY",
  "MINUS_PRIMARY_ALL",
  "MINUS_MULTISET",
  "INTERSECTION_PRIMARY",
  "INTERSECTION_MULTISET",
  "INTERSECTION_MULTISET_ALL",
  "UNION_DISTINCT",
  "UNION_ALL",
] as const;
export type SetOperation = (typeof SET_OPERATIONS)[number];

export interface SetRel extends Node<"set"> {
  readonly operation: SetOperation;
  /** Their columns line up with `output`. */
  readonly inputs: readonly Output[];
}

/** Puts out each row `copies` times. */
export interface Expand extends Node<"expand"> {
  readonly input: Rel;
  readonly copies: number;
  /** Each field has either one value for all copies, or one value per copy. */
  readonly fields: readonly { readonly column: Column; readonly values: readonly Expr[] }[];
  /** The copy's number, from 0. */
  readonly ordinal: Column;
}

export const UNNEST_TYPE_URL = "type.googleapis.com/ferry.v1.UnnestRel";

export const REPEAT_TYPE_URL = "type.googleapis.com/ferry.v1.RepeatRel";
export const RECURSIVE_TYPE_URL = "type.googleapis.com/ferry.v1.RecursiveRel";
export const WORKING_TYPE_URL = "type.googleapis.com/ferry.v1.WorkingRel";

/** Whether the source is a count. Each row then comes out that often, with a position from 1 and no item. */
export const isRepetition = ({ source }: Unnest): boolean => source.type.kind === "i64";

/** Puts out each row once for every item of a list or a map, with columns for the item after its own. */
export interface Unnest extends Node<"unnest"> {
  readonly input: Rel;
  readonly source: ColumnRef;
  /** A row with no items comes out once, with NULL for the item and its position. */
  readonly outer: boolean;
  /** The element, or the key and the value. */
  readonly items: readonly Column[];
  readonly position: { readonly column: Column; readonly first: number } | undefined;
  /** Whether the row has an item. */
  readonly present: Column | undefined;
}

/** The rows of a start, and then those that a step makes of the rows that came last, until it makes none. */
export interface Recursive extends Node<"recursive"> {
  /** The start and the step. Their columns line up with `output`. */
  readonly inputs: readonly Output[];
  /** Whether a row that has come before is dropped. */
  readonly distinct: boolean;
  /** An id that no column has, which ties it to its working rows. */
  readonly loop: number;
}

/**
 * The rows that came last in a recursion, with a column for each of its own. `loop` counts as an outer reference, so
 * nothing above these rows is cut out or stored without the whole recursion.
 */
export interface Working extends Node<"working"> {
  readonly loop: number;
}

/** Distributes rows to partitions. Ferry runs a plan as one partition, so this leaves the rows unchanged. */
export interface Exchange extends Node<"exchange"> {
  readonly input: Rel;
  readonly distribution: "SCATTER_BY_FIELDS" | "SINGLE_TARGET" | "MULTI_TARGET" | "ROUND_ROBIN" | "BROADCAST";
  readonly keys: readonly Expr[];
  /** Whether it names places to send the partitions to. */
  readonly hasTargets: boolean;
  /** The message, which only the wire layer reads. */
  readonly sent: unknown;
}

/**
 * One use of a subtree that is computed once. Passes treat it as a leaf, so that sharing never makes them exponential;
 * `lib/plan/shared.ts` visits the subtree. All uses of one subtree hold the same `target` object.
 */
export interface Reference extends Node<"reference"> {
  readonly target: Output;
  /** This use's own column for each of the target's. */
  readonly schema: readonly Column[];
}

export type IfExists = "error" | "replace" | "ignore" | "append";

export interface Write extends Node<"write"> {
  readonly operation: "INSERT" | "DELETE" | "CTAS";
  readonly table: readonly string[];
  /** The table's columns. They are also its output. */
  readonly schema: readonly Column[];
  readonly input: Rel;
  /** The input's column for each of `schema`. */
  readonly columns: readonly Column[];
  readonly ifExists: IfExists;
  /** Whether it puts out the modified rows, or none. */
  readonly returnsRows: boolean;
}

/** Puts out one row, with the number of rows that it changed. */
export interface Update extends Node<"update"> {
  readonly table: readonly string[];
  /** The table's columns, which its expressions read. */
  readonly schema: readonly Column[];
  readonly conditions: readonly Expr[];
  readonly assignments: readonly Computed[];
}

export interface Ddl extends Node<"ddl"> {
  readonly operation: "CREATE" | "CREATE_OR_REPLACE" | "ALTER" | "DROP" | "DROP_IF_EXIST";
  readonly object: "TABLE" | "VIEW";
  readonly table: readonly string[];
  readonly fields: readonly Field[];
  /** One per field, or empty. */
  readonly defaults: readonly Literal[];
  /** A definition and not an input: it is stored whole, and never cut. */
  readonly view: Output | undefined;
}

/**
 * A relation that Ferry does not understand, or that stands above one. It is written back as sent. Its output is
 * unknown, and the relations inside it keep their exact columns and order.
 */
export interface Kept extends Node<"kept"> {
  /** Its kind on the wire, such as `extension_single`. */
  readonly label: string;
  /** The message as sent. Only the wire layer reads it. */
  readonly sent: unknown;
  /** The table that it reads or writes, if it names one. */
  readonly table: readonly string[] | undefined;
  /** Its inputs and the relations of its subqueries, in the order of the message. */
  readonly inputs: readonly Output[];
  /** What is not understood. Undefined if it is kept only for what lies below or around it. */
  readonly obstacle: { readonly path: PlanPath; readonly message: string } | undefined;
}

/** A cut: `input` runs at a source, and all above sees it as a table without order. */
export interface Fragment extends Node<"fragment"> {
  readonly input: Rel;
  readonly source: string;
  /** Empty until the split is finished. */
  readonly name: string;
  readonly keyFilters?: readonly KeyFilter[] | undefined;
}

/**
 * A semi-join filter: only rows whose `column` is among the values of `keys`, a column of a sibling fragment, are
 * needed.
 */
export interface KeyFilter {
  readonly column: Column;
  readonly keys: Column;
  /** Which tests the source supports: an IN list of the keys, IN over an input, or a range from least to greatest. */
  readonly byList: boolean;
  readonly byInput: boolean;
  readonly byRange: boolean;
}

export type Rel =
  | Read
  | Values
  | Filter
  | Project
  | Cross
  | Join
  | Aggregate
  | Sort
  | Fetch
  | SetRel
  | Expand
  | Unnest
  | Recursive
  | Working
  | Exchange
  | Reference
  | Write
  | Update
  | Ddl
  | Kept
  | Fragment;

/** One entry of a plan's relations. */
export interface Root extends Output {
  readonly path: PlanPath;
  /** Depth first through structs. Undefined for a relation that was not sent as a root. */
  readonly names: readonly string[] | undefined;
  /** What the names of fragments start with, for a reader that takes its inputs only under certain names. */
  readonly fragmentPrefix?: string | undefined;
}

export interface Plan {
  readonly roots: readonly Root[];
  /** Greater than every column id in the plan. */
  readonly nextColumnId: number;
  /** Whether a context variable has been replaced by its value. */
  readonly readsClock?: boolean;
}
