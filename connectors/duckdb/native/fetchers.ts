// Handing work to another thread takes longer than DuckDB needs for a chunk, and a filter leaves most chunks nearly empty.
// So workers fetch several at a time. There are as many as have been busy at once, which the lanes limit.
import { Worker } from "node:worker_threads";
import { bug, builtModule } from "../../../lib/connector/index.js";
import { LIBRARY_PATH, type Pointer, STACK_BYTES } from "./library.js";

export interface FetcherSetup {
  readonly libraryPath: string;
  readonly stackBytes: number;
}

export interface FetchJob {
  /** A prepared statement to start first. */
  readonly statement?: Pointer;
  /** The address of a `duckdb_result`. */
  readonly result: Pointer;
}

export interface Fetched {
  readonly chunks: readonly Pointer[];
  /** Whether the query has ended or failed. */
  readonly isOver: boolean;
}

class Fetcher {
  readonly #worker: Worker;
  #asked: { resolve(fetched: Fetched): void; reject(error: unknown): void } | undefined;

  constructor() {
    const workerData: FetcherSetup = { libraryPath: LIBRARY_PATH, stackBytes: STACK_BYTES };
    this.#worker = new Worker(builtModule("connectors/duckdb/native/fetch-worker.js"), {
      workerData,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    });
    this.#worker.on("message", (fetched: Fetched) => {
      this.rest();
      this.#asked?.resolve(fetched);
    });
    this.#worker.on("error", (error) => {
      idle = idle.filter((other) => other !== this);
      this.#asked?.reject(bug(`the thread that fetches DuckDB's rows failed: ${error.message}`, error));
    });
  }

  rest(): void {
    this.#worker.unref();
    idle.push(this);
  }

  fetch(job: FetchJob): Promise<Fetched> {
    this.#worker.ref();
    this.#worker.postMessage(job);
    return new Promise((resolve, reject) => {
      this.#asked = { resolve, reject };
    });
  }
}

let idle: Fetcher[] = [];

/** Starts a worker ahead of the first query. */
export function prepareFetcher(): void {
  if (idle.length === 0) new Fetcher().rest();
}

export const fetchInWorker = (job: FetchJob): Promise<Fetched> => (idle.pop() ?? new Fetcher()).fetch(job);
