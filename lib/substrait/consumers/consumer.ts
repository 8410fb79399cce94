import type { PlanPath } from "../../base/plan-path.js";
import type { Call, Cast, Column, Expr } from "../../plan/expr.js";
import type { Rel } from "../../plan/rel.js";
import type { Type } from "../../plan/types.js";
import type { Style } from "../write/writer.js";

/**
 * How to write one function for an engine. Aggregates and window functions are passed as calls too, with their extra
 * fields.
 */
export interface Spelling {
  /** Matches the parameter types for which the engine follows the specification. By default, all. */
  readonly takes?: RegExp;
  /** The option values that it honours. */
  readonly options?: Readonly<Record<string, readonly string[]>>;
  /**
   * Whether the engine's result type may differ from the call's. By default, it may if a numeric call has arguments of
   * another type.
   */
  readonly retypes?: boolean | ((call: Call) => boolean);
  /** An exact replacement to use in a conversion, if the engine's function differs slightly. */
  readonly exactly?: (call: Call) => Expr | undefined;
  /** Undefined if the engine cannot express this call. `chosen` has the value of each option that the call sets. */
  readonly write: (call: Call, chosen: Readonly<Record<string, string>>) => Expr | undefined;
}

export interface Adapting {
  /**
   * True in a conversion, which must keep the plan's meaning on the engine or be refused. False in a residual for the
   * plan's producer, which gets back what it sent, under its own function names.
   */
  readonly exact: boolean;
  readonly release: number;
  readonly newColumn: (expr: Expr) => Column;
  /** Throws, naming what the engine lacks. */
  readonly refuse: (path: PlanPath, lacking: string) => never;
}

/** An engine that deviates from the specification when it reads plans, and the workarounds for that. */
export interface ConsumerEngine {
  /** The producer whose habits apply to plans written for this engine, if any. */
  readonly producer?: string;
  readonly style: (release: number) => Style;
  readonly ignoresReadFilters?: boolean;
  /** Whether its filters and projections may reorder sorted rows. */
  readonly losesOrder?: boolean;
  /** Whether a root names its columns alone, and not their nested fields. */
  readonly namesOnlyColumns?: boolean;
  /** By the standard name, without its signature. */
  readonly calls: ReadonlyMap<string, Spelling>;
  /** More of those, for the residuals of its own plans only. */
  readonly ownCalls?: ReadonlyMap<string, Spelling>;
  /** Turns what was read from one of the engine's own forms back into that form. `spelt` adapts a subexpression. */
  readonly restore?: (expr: Expr, spelt: (part: Expr) => Expr) => Expr | undefined;
  /** Rewrites one relation, after its inputs and before its calls are adapted. */
  readonly reshape?: (rel: Rel, adapting: Adapting) => Rel;
  /** Rewrites one relation of a conversion, after its calls are adapted. */
  readonly finish?: (rel: Rel, adapting: Adapting) => Rel;
  /** What the engine runs. Unset for an engine that only gets its own residuals, and is never a conversion target. */
  readonly runs?: {
    readonly type: (type: Type) => boolean;
    readonly cast: (cast: Cast) => boolean;
    /** A safer way to write a cast. If `retyped`, the input has a type of the engine's choosing. */
    readonly convert?: (cast: Cast, retyped: boolean) => Expr;
    /** The name of the missing feature, for an expression other than a call or a cast. Undefined if it is supported. */
    readonly lacks: (expr: Expr) => string | undefined;
  };
}
