// Has a dataset described by its format. What goes wrong becomes the problem of its tables.
import { setTimeout as sleep } from "node:timers/promises";
import { bug, type ErrorFacts, FerryError, type SqlTable } from "../../../lib/connector/index.js";
import type { Connection } from "../connection.js";
import { errorSummary, nativeError } from "../errors.js";
import type { Copies } from "../formats/format.js";
import type { LakeStorage } from "../formats/lake/storage.js";
import type { RemoteStore } from "../remote/store.js";
import type { SpillBudget, SpillShare } from "../spill-budget.js";
import { type Dataset, fullName, type Root, shownPath } from "./datasets.js";
import { unreadable } from "./describe.js";
import { withJsonTypes } from "./json-columns.js";
import { Kept } from "./kept.js";
import { type Described, withSnapshotId } from "./snapshots.js";
import { whyReadOnly } from "./writable.js";

export interface DescriberOptions {
  /** Gives each piece of work a connection of its own, so that a slow one holds up no other. */
  readonly connect: () => Promise<Connection>;
  readonly roots: readonly Root[];
  readonly storage: LakeStorage;
  /** Limits the disk space for normalized copies of files. */
  readonly spill: SpillBudget;
  readonly writable: boolean;
  readonly remote?: RemoteStore | undefined;
  readonly maxDecompressedBytes?: number | undefined;
}

/** A dataset's tables, with the name that the dataset has in DuckDB. A database's tables may still lack their columns. */
export interface Served extends Described {
  readonly alias: string;
}

export interface Description extends Served {
  /** Frees what the engine holds for the dataset. */
  readonly release: () => Promise<void>;
  readonly kept: Kept;
  /** When to describe it again although it has not changed, as when its failure may be transient. */
  readonly retryAt?: number | undefined;
  /** The spill space that it was refused. It is not copied again until there is that much. */
  readonly wantedBytes?: number | undefined;
}

const RETRY_AFTER_MS = 5000;

export class Describer {
  readonly #options: DescriberOptions;
  readonly #running = new Set<Promise<unknown>>();
  #serial = 0;

  constructor(options: DescriberOptions) {
    this.#options = options;
  }

  /** `before` is the dataset's last description. */
  async describe(dataset: Dataset, before: Description | undefined): Promise<Description> {
    const { roots, storage, spill, writable, maxDecompressedBytes } = this.#options;
    const generated = `ferry_data_${this.#serial++}_`;
    const { format } = dataset;
    // A database that stays attached keeps its name. Tables that are loaded again must not take that of the old ones.
    const attached = format?.isDatabase ? before?.alias : undefined;
    const alias = format?.preferredAlias?.(dataset, roots) ?? attached ?? generated;
    const scratch = spill.share(generated);
    const shares = [scratch];
    const newScratch = (): SpillShare => {
      const share = spill.share(`${generated}${shares.length}`);
      shares.push(share);
      return share;
    };
    const kept = before?.kept ?? new Kept();
    let copies: Copies | undefined;
    const readsCopies = (noted: Copies): void => {
      copies = noted;
    };
    const release = async (): Promise<void> => {
      if (format?.release && !dataset.held)
        await this.withConnection(async (connection) => format.release?.({ connection, alias }));
      await this.#track(Promise.all([scratch.release(), copies?.release()]));
    };
    const describe = async (connection: Connection): Promise<SqlTable[]> => {
      if (dataset.obstacle) throw unreadable(dataset.obstacle.problem, dataset.obstacle.remedy);
      if (format === undefined) throw bug("a dataset has neither a format nor an obstacle");
      if (before?.wantedBytes && before.dataset.stamp === dataset.stamp) await scratch.checkRoom(before.wantedBytes);
      const tables = await format.snapshot(dataset, {
        connection,
        storage,
        alias,
        scratch,
        newScratch,
        kept,
        readsCopies,
        maxDecompressedBytes,
      });
      if (format.isDatabase) return tables;
      const named = tables.map((table) =>
        withSnapshotId({ ...withJsonTypes(table), name: fullName(dataset), format: format.name }, dataset),
      );
      if (!writable || !format.isRewritable) return named;
      const reasons = await Promise.all(named.map((table) => whyReadOnly(dataset, table, roots)));
      return named.map((table, i) => (reasons[i] === undefined ? { ...table, writable } : table));
    };
    const brokenBy = (problem: ErrorFacts): SqlTable[] => [
      { ...broken(fullName(dataset), problem), format: format?.name ?? "" },
    ];
    if (dataset.failure) return { dataset, alias, kept, tables: brokenBy(dataset.failure), release };
    await untilSettled(dataset);
    return this.withConnection(async (connection) => {
      try {
        const tables = await describe(connection);
        const described = copies ? { ...dataset, copied: copies.of } : dataset;
        return { dataset: described, alias, kept, tables, release, retryAt: copies?.outdatedAt };
      } catch (error) {
        connection.signal.throwIfAborted();
        const refusal = dataset.relist && this.#options.remote?.explain(nativeError(error), dataset.path);
        const tables = brokenBy(refusal?.facts ?? datasetProblem(dataset, error));
        await release();
        const wantedBytes = shares.find(({ wanted }) => wanted !== undefined)?.wanted;
        if (wantedBytes !== undefined) await kept.release();
        // A file of a log may be restored without any new commit.
        const isTransient =
          error instanceof FerryError
            ? wantedBytes !== undefined || error.code === "unavailable" || format?.log
            : format?.isDatabase || /^(IO|HTTP|Out of Memory|)$/.test(nativeError(error).kind);
        const retry = isTransient && { retryAt: performance.now() + RETRY_AFTER_MS, wantedBytes };
        return { dataset, alias, kept, tables, release: async () => {}, ...retry };
      }
    });
  }

  /** Gives a table of a database its columns. One that is unreadable harms no other. */
  describeTable({ dataset, alias }: Served, table: SqlTable): Promise<SqlTable> {
    return this.withConnection(async (connection) => {
      try {
        const described = await dataset.format?.describeTable?.(table, { connection, alias });
        return withSnapshotId(withJsonTypes(described ?? table), dataset);
      } catch (error) {
        connection.signal.throwIfAborted();
        return { ...broken(table.name, datasetProblem(dataset, error)), madeFrom: table.madeFrom };
      }
    });
  }

  withConnection<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    return this.#track(
      this.#options.connect().then((connection) => work(connection).finally(() => connection.close())),
    );
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#running.add(work);
    return work.finally(() => this.#running.delete(work));
  }
}

/** After this, a call that reads other rows than were described finds another version, and fails. */
async function untilSettled({ files }: Dataset): Promise<void> {
  const ms = files.reduce((latest, { settlesAt = 0 }) => Math.max(latest, settlesAt), 0) - performance.now();
  if (ms > 0) await sleep(ms);
}

export const broken = (name: readonly string[], problem: ErrorFacts): SqlTable => ({
  name,
  from: "",
  columns: [],
  problem,
});

/** Why a dataset cannot be served, from the error that describing it gave. */
export function datasetProblem({ path }: Pick<Dataset, "path">, error: unknown): ErrorFacts {
  const native = error instanceof FerryError ? undefined : nativeError(error);
  const { problem, remedy } = native
    ? {
        problem: errorSummary(native),
        remedy: /\block\b/.test(native.text)
          ? "close the other program that has it open"
          : "repair or replace the file",
      }
    : (error as FerryError);
  return { code: "failed_precondition", problem: `${shownPath(path)} cannot be read: ${problem}`, remedy };
}
