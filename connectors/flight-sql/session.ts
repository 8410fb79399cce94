import {
  type ArrowPiece,
  atMost,
  type FerryError,
  orAbort,
  type ProgramRun,
  type ResultOptions,
  type Session,
} from "../../lib/connector/index.js";
import { beginTransaction, rollBack } from "./actions.js";
import { type Asking, batchesOf, piecesOf } from "./answers.js";
import type { Catalog, ServedTable } from "./catalog.js";
import type { FlightSqlProgram, Statement } from "./compile.js";
import { Refused } from "./errors.js";

type Pieces = AsyncGenerator<ArrowPiece, void>;

interface Begun {
  readonly pieces: readonly ArrowPiece[];
  readonly bytes: number;
  /** Undefined if the answer has ended. */
  readonly rest: Pieces | undefined;
}

/** How much a call reads of the answers whose turn has not come. A longer one is dropped, and asked for again. */
const READ_AHEAD_BYTES = 16 * 2 ** 20;
/** An answer this short is kept in any case. */
const SHORT_BYTES = 64 * 1024;
const ROLLBACK_WAIT_MS = 2000;

const checksOf = (program: FlightSqlProgram): readonly Statement[] => ("checks" in program ? program.checks : []);

/** Reads an answer to its end, or until it is past this size. */
async function readUpTo(rest: Pieces, mostBytes: number): Promise<Begun> {
  const pieces: ArrowPiece[] = [];
  let bytes = 0;
  while (bytes <= mostBytes) {
    const next = await rest.next();
    if (next.done) return { pieces, bytes, rest: undefined };
    pieces.push(next.value);
    bytes += next.value.ipc.length;
  }
  return { pieces, bytes, rest };
}

/**
 * Has one statement open at a time. Calls that held one while they waited for another would block each other, or
 * themselves, at a server that runs only so many.
 */
export class FlightSqlSession implements Session<ServedTable, FlightSqlProgram> {
  readonly #begun = new Map<FlightSqlProgram, Begun>();
  readonly #startedAt = performance.now();
  #asking: Asking;
  #transaction: Promise<Uint8Array | undefined> | undefined;

  constructor(
    asking: Asking,
    readonly catalog: Catalog,
    readonly hasTransactions: boolean,
  ) {
    this.#asking = asking;
  }

  /** Most consumers find columns by position, and would answer for an altered table with the wrong ones. */
  hold(tables: readonly ServedTable[]): Promise<boolean> {
    return this.catalog.areCurrent(tables, this.#startedAt, this.#asking.signal);
  }

  /** Many servers fail only once rows are fetched, so each program is run up to its first. */
  async begin(runs: readonly ProgramRun<FlightSqlProgram>[]): Promise<FerryError | undefined> {
    const [first, ...later] = runs;
    const hasSeveralStatements = later.length > 0 || runs.some(({ program }) => checksOf(program).length > 0);
    try {
      if (this.hasTransactions && hasSeveralStatements) await this.#startTransaction();
      await this.#tryAhead(later);
      for (const run of runs) await this.#check(run);
      if (first) this.#begun.set(first.program, await readUpTo(this.#pieces(first.program, first.result), 0));
      return undefined;
    } catch (error) {
      await this.close();
      if (!(error instanceof Refused)) throw error;
      this.catalog.forget();
      return error;
    }
  }

  async *execute(program: FlightSqlProgram, result: ResultOptions): Pieces {
    const begun = this.#begun.get(program) ?? { pieces: [], rest: this.#pieces(program, result) };
    yield* begun.pieces;
    yield* begun.rest ?? [];
  }

  async close(): Promise<void> {
    for (const { rest } of this.#begun.values()) await rest?.return();
    this.#begun.clear();
    const ending = this.#transaction?.then((id) => id && rollBack(this.#asking.client, id));
    this.#transaction = undefined;
    this.#asking = { ...this.#asking, transactionId: undefined };
    if (ending) await atMost(ROLLBACK_WAIT_MS, ending);
  }

  async #startTransaction(): Promise<void> {
    this.#transaction = beginTransaction(this.#asking.client);
    this.#asking = { ...this.#asking, transactionId: await orAbort(this.#transaction, this.#asking.signal) };
  }

  async #tryAhead(runs: readonly ProgramRun<FlightSqlProgram>[]): Promise<void> {
    let room = READ_AHEAD_BYTES;
    for (const { program, result } of runs) {
      // Nothing is plainer than a read, so it would not help to learn of its refusal sooner.
      if ("statement" in program && program.statement.isStored) continue;
      const begun = await readUpTo(this.#pieces(program, result), Math.max(room, SHORT_BYTES));
      room -= begun.bytes;
      if (begun.rest) await begun.rest.return();
      else this.#begun.set(program, begun);
      // A dropped answer may have aborted the transaction, and the kept ones would not be of the next one's state.
      if (begun.rest && this.#asking.transactionId) await this.close().then(() => this.#startTransaction());
    }
  }

  #pieces(program: FlightSqlProgram, result: ResultOptions): Pieces {
    if ("unwritable" in program) throw new Refused(program.unwritable);
    return piecesOf(program.statement, result, this.#asking);
  }

  async #check({ program, result }: ProgramRun<FlightSqlProgram>): Promise<void> {
    for (const check of checksOf(program)) {
      for await (const { rows } of batchesOf(check, { ...result, fields: [] }, this.#asking)) {
        if (rows === 0) continue;
        const problem = "a column that the plan declares required holds a NULL";
        throw new Refused({ code: "failed_precondition", problem, remedy: "declare it nullable" });
      }
    }
  }
}
