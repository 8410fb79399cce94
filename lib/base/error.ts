import { formatPath, type PlanPath } from "./plan-path.js";

/** The gRPC status codes that Ferry uses, by their Connect names. `internal` is always a bug. */
export type ErrorCode =
  | "invalid_argument"
  | "failed_precondition"
  | "out_of_range"
  | "resource_exhausted"
  | "unavailable"
  | "canceled"
  | "deadline_exceeded"
  | "unauthenticated"
  | "permission_denied"
  | "unimplemented"
  | "internal";

export type ReasonCode =
  | "unsupported_relation"
  | "unsupported_expression"
  | "unsupported_function"
  | "unsupported_option"
  | "unsupported_type"
  | "unknown_function"
  | "unknown_table"
  | "no_single_source"
  | "refused_by_source"
  | "input_not_taken"
  | "not_understood";

/** Why a part of a plan was not run. `code` is a `ReasonCode`, or a newer server's addition to them. */
export interface Reason {
  readonly path: string;
  readonly code: string;
  readonly message: string;
}

/** An error as plain data, which can cross a thread or a socket. */
export interface ErrorFacts {
  readonly code: ErrorCode;
  readonly path?: PlanPath | string | undefined;
  /** What is wrong: lower case, no full stop. */
  readonly problem: string;
  /** What to do about it: an imperative, lower case, no full stop. */
  readonly remedy: string;
  readonly reasons?: readonly Reason[] | undefined;
}

const BRAND = Symbol.for("substrait-ferry.FerryError");

/** Ferry's one error type: where in the plan, what is wrong, and what to do. */
export class FerryError extends Error {
  override readonly name = "FerryError";
  readonly code: ErrorCode;
  /** Empty if the error is not about the plan. */
  readonly path: string;
  readonly problem: string;
  readonly remedy: string;
  readonly reasons: readonly Reason[];

  /** Checks a brand, because an external connector imports its own copy of this class, apart from the CLI bundle's. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass that is asked about
    return this === FerryError ? BRAND in Object(value) : Function.prototype[Symbol.hasInstance].call(this, value);
  }

  get [BRAND](): true {
    return true;
  }

  constructor(facts: ErrorFacts & { readonly cause?: unknown }) {
    const path = typeof facts.path === "object" ? formatPath(facts.path) : (facts.path ?? "");
    const remedy = facts.remedy.charAt(0).toUpperCase() + facts.remedy.slice(1);
    super(`${path ? `${path}: ` : ""}${facts.problem}.${remedy ? ` ${remedy}.` : ""}`, { cause: facts.cause });
    this.code = facts.code;
    this.path = path;
    this.problem = facts.problem;
    this.remedy = facts.remedy;
    this.reasons = facts.reasons ?? [];
  }

  get facts(): ErrorFacts {
    return { code: this.code, path: this.path, problem: this.problem, remedy: this.remedy, reasons: this.reasons };
  }
}

export const invalidPlan = (path: PlanPath, problem: string, remedy: string): FerryError =>
  new FerryError({ code: "invalid_argument", path, problem, remedy });

/** For a state that only a bug in Ferry can reach. */
export const bug = (problem: string, cause?: unknown): FerryError =>
  new FerryError({ code: "internal", problem, remedy: "report this as a bug in Ferry, with the plan", cause });

/** Users' text inside a message: quoted, escaped, and cut where it is long. */
export const quoted = (text: string): string => JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}…` : text);
