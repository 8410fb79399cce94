import koffi from "koffi";

/** A `duckdb_result`, of which DuckDB uses only the last field. */
export const RESULT = koffi.struct({
  a: "uint64_t",
  b: "uint64_t",
  c: "uint64_t",
  d: "void *",
  e: "void *",
  internal: "void *",
});

export type ResultValue = { readonly internal: bigint | null };
