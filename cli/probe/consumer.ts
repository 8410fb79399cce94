// The server that is probed. A plan that crashes it or hangs is an outcome like any other.
import { setTimeout as sleep } from "node:timers/promises";
import { piecesOf } from "../../connectors/flight-sql/answers.js";
import type { FlightSqlClient } from "../../connectors/flight-sql/client.js";
import type { Statement } from "../../connectors/flight-sql/compile.js";
import { Misanswered, Refused } from "../../connectors/flight-sql/errors.js";
import { askServer } from "../../connectors/flight-sql/metadata.js";
import { readArrow } from "../../lib/arrow/values.js";
import { FerryError } from "../../lib/base/error.js";
import type { Rows } from "../../lib/connector/conformance/queries.js";
import type { Field } from "../../lib/plan/types.js";
import { MAX_MESSAGE_BYTES } from "../../lib/transport/sizes.js";

export type Answer =
  | { readonly kind: "rows"; readonly rows: Rows }
  | { readonly kind: "refused" | "misanswered" | "crashed" | "hung"; readonly said: string };

export interface Patience {
  /** For one plan. */
  readonly timeoutMs: number;
  /** For the server to answer again after a crash or a hang. */
  readonly waitMs: number;
  readonly signal: AbortSignal;
}

/** For a plan whose turn came after the consumer had gone. */
export const UNASKED: Answer = { kind: "refused", said: "" };

const POLL_MS = 100;
/** No trial has nearly this large an answer. */
const MAX_ANSWER_BYTES = 4 * 2 ** 20;

export class Consumer {
  plansSent = 0;
  /** Set once it has stopped answering, and has not come back. */
  isGone = false;
  #latest: Promise<unknown> = Promise.resolve();

  constructor(
    readonly client: FlightSqlClient,
    readonly cancels: boolean,
    readonly patience: Patience,
  ) {}

  /** Plans go one at a time, so that a crash or a hang has one cause. */
  ask(statement: Statement, fields: readonly Field[]): Promise<Answer> {
    const answer = this.#latest.then(() => (this.isGone ? UNASKED : this.#ask(statement, fields)));
    this.#latest = answer;
    return answer;
  }

  async #ask(statement: Statement, fields: readonly Field[]): Promise<Answer> {
    const { timeoutMs, signal } = this.patience;
    const result = { fields, maxPieceBytes: MAX_MESSAGE_BYTES, deadline: Date.now() + timeoutMs };
    const pieces: Uint8Array[] = [];
    let bytes = 0;
    this.plansSent++;
    try {
      for await (const { ipc } of piecesOf(statement, result, { client: this.client, cancels: this.cancels, signal })) {
        bytes += ipc.length;
        if (bytes > MAX_ANSWER_BYTES) return { kind: "misanswered", said: "far too many rows" };
        pieces.push(ipc);
      }
      return { kind: "rows", rows: readArrow(pieces).rows };
    } catch (error) {
      if (!(error instanceof FerryError)) throw error;
      if (error instanceof Refused) {
        const said = error.problem.replace(/^.*?(?:refused a request \((.*)\)|does not fit the plan: (.*))$/s, "$1$2");
        return { kind: error instanceof Misanswered ? "misanswered" : "refused", said };
      }
      if (error.code !== "unavailable" && error.code !== "deadline_exceeded") throw error;
      this.isGone = !(await this.#comesBack());
      return error.code === "unavailable"
        ? { kind: "crashed", said: "the connection broke off" }
        : { kind: "hung", said: `no answer in ${timeoutMs} ms` };
    }
  }

  async #comesBack(): Promise<boolean> {
    const { waitMs, signal } = this.patience;
    const deadline = Date.now() + waitMs;
    while (Date.now() < deadline) {
      if (await askServer(this.client, { deadline, signal }).catch(() => undefined)) return true;
      signal.throwIfAborted();
      await sleep(POLL_MS);
    }
    return false;
  }
}
