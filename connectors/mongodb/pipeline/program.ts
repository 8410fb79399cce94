import { type ErrorFacts, formatPath, type PlanPath } from "../../../lib/connector/index.js";
import type { BsonType } from "../bson-types.js";
import { type Code, type Stage, Variables } from "./code.js";

/** An error that a pipeline may raise. */
export interface Failure extends ErrorFacts {
  /** A stored value does not fit the schema. */
  readonly isMisfit?: boolean;
}

/** What a filter asks of one field, as operators of the query language. Documents that it drops may pass too. */
export interface FieldTest {
  readonly path: string;
  /** A wanted value meets all of these. */
  readonly conditions: readonly Stage[];
  /** A value of another type meets one of these, unless it is an array. */
  readonly misfits: readonly Stage[];
  /** Values of these types may fit or not, which only the pipeline can tell. */
  readonly unproven: readonly BsonType[];
  /** How it compares text, if it does. */
  readonly text: "equality" | "range" | undefined;
}

export interface Program {
  readonly collection: string;
  readonly isView: boolean;
  readonly isCollated: boolean;
  readonly tests: readonly FieldTest[];
  readonly stages: readonly Stage[];
  readonly failures: readonly Failure[];
}

/** The field in which a row keeps its document's `_id`, for messages. */
export const ID_FIELD = "id";
/** Finds the failure's number, the value's type and the document's id in the server's message. */
export const RAISED = /'ferry:(\d+):(\w+):(.*)' in \$convert/s;
const SHOWN_ID_LENGTH = 60;

/** What the compiling of one pipeline keeps. */
export class Compilation extends Variables {
  readonly failures: Failure[] = [];

  /** An error that the plan asks for. */
  fail(path: PlanPath, problem: string, remedy: string): Code {
    return this.raise({ code: "out_of_range", path: formatPath(path), problem, remedy });
  }

  /** MongoDB has no operator that raises an error, so text that is no number is converted to one. */
  raise(failure: Failure, value: Code = `$${ID_FIELD}`): Code {
    const id = { $convert: { input: `$${ID_FIELD}`, to: "string", onError: "", onNull: "" } };
    const shown = failure.isMisfit ? [{ $substrCP: [id, 0, SHOWN_ID_LENGTH] }] : [];
    return { $toInt: { $concat: [`ferry:${this.failures.push(failure) - 1}:`, { $type: value }, ":", ...shown] } };
  }
}
