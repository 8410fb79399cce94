// A thread that starts queries and fetches their chunks. It imports next to nothing, so that it starts soon.
import { parentPort, workerData } from "node:worker_threads";
import koffi from "koffi";
import type { Fetched, FetcherSetup, FetchJob } from "./fetchers.js";
import { RESULT } from "./result-struct.js";

const MAX_CHUNKS = 64;
const MAX_ROWS = 8192;
/** This bounds the bytes too, since DuckDB copies each chunk as it makes it. */
const MAX_MS = 2;

const { libraryPath, stackBytes } = workerData as FetcherSetup;
koffi.config({ sync_stack_size: stackBytes });
const library = koffi.load(libraryPath);
const execute = library.func("duckdb_execute_prepared_streaming", "int", ["void *", "void *"]);
const fetchChunk = library.func("duckdb_fetch_chunk", "void *", [RESULT]);
const chunkRows = library.func("duckdb_data_chunk_get_size", "uint64_t", ["void *"]);

function fetchSome({ statement, result }: FetchJob): Fetched {
  if (statement !== undefined && execute(statement, result) !== 0) return { chunks: [], isOver: true };
  const value = koffi.decode(result, RESULT);
  const chunks: bigint[] = [];
  const until = performance.now() + MAX_MS;
  for (let rows = 0; ; ) {
    const chunk: bigint | null = fetchChunk(value);
    if (chunk === null) return { chunks, isOver: true };
    rows += chunkRows(chunk);
    if (chunks.push(chunk) === MAX_CHUNKS || rows >= MAX_ROWS || performance.now() > until)
      return { chunks, isOver: false };
  }
}

parentPort?.on("message", (job: FetchJob) => parentPort?.postMessage(fetchSome(job)));
