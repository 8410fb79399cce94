import { dirname, join } from "node:path";
import { FerryError, innerTypes, quoted, type SqlTable, type Type } from "../../lib/connector/index.js";
import { errorSummary, nativeError } from "./errors.js";
import { NativeDatabase } from "./native/database.js";
import { quoteName, quoteText } from "./quote.js";
import { DuckDbSession } from "./session.js";
import { parquetFormat } from "./write/parquet-files.js";

export interface ParquetOptions {
  /** Its folder also takes the rows that do not fit in memory. */
  readonly file: string;
  /** Given a row's or a struct's names, returns ones that are not empty and differ whatever their case. */
  readonly rename: (names: readonly string[]) => readonly string[];
  readonly signal: AbortSignal;
}

/** Writes one Arrow IPC stream as a Parquet file. An executor's DuckDB may not write files, so this opens its own. */
export async function writeParquet(pieces: AsyncIterable<Uint8Array>, options: ParquetOptions): Promise<void> {
  const { file, rename, signal } = options;
  const database = await NativeDatabase.open(":memory:", {
    temp_directory: join(dirname(file), "spill"),
    memory_limit: "1GiB",
    autoinstall_known_extensions: "false",
  });
  try {
    const explain = async (error: unknown): Promise<Error> => notWritten(errorSummary(nativeError(error)));
    const session = await DuckDbSession.open(database, { signal, explain, onClose: () => {} });
    try {
      for await (const piece of pieces) await session.addInput("result", piece);
      const [table] = await session.finishInputs();
      if (table === undefined || table.columns.length === 0) throw notWritten("it has no columns");
      await session.run(`COPY (${selectNamed(table, rename)}) TO ${quoteText(file)} (${parquetFormat(table.columns)})`);
    } finally {
      await session.close();
    }
  } finally {
    database.close();
  }
}

const notWritten = (cause: string): FerryError =>
  new FerryError({
    code: "failed_precondition",
    problem: `the result cannot be written as Parquet: ${cause}`,
    remedy: "use --format arrow",
  });

function selectNamed({ columns, from }: SqlTable, rename: ParquetOptions["rename"]): string {
  /** The engine names struct fields by position. Parquet's own interval has neither a sign nor microseconds. */
  function exported(sql: string, type: Type, depth: number): string {
    if (!needsChange(type)) return sql;
    const item = `item${depth}`;
    const inner = (part: string, partType: Type): string => exported(part, partType, depth + 1);
    if (type.kind === "list") return `list_transform(${sql}, lambda ${item}: ${inner(item, type.element)})`;
    if (type.kind === "map") {
      const entry = `row(${inner(`(${item}).key`, type.key)}, ${inner(`(${item}).value`, type.value)})`;
      return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${entry}))`;
    }
    if (type.kind !== "struct") return `CAST(${sql} AS VARCHAR)`;
    const names = rename(type.fields.map((_, i) => type.names?.[i] ?? "")).map(quoteName);
    const fields = type.fields.map((field, i) => `${names[i]} := ${inner(`(${sql}).f${i}`, field)}`);
    return `CASE WHEN ${sql} IS NOT NULL THEN struct_pack(${fields.join(", ")}) END`;
  }

  const names = rename(columns.map(({ name }) => name)).map(quoteName);
  const selected = columns.map(({ name, sql, type, nativeType }, i) => {
    if (type === undefined) throw notWritten(`column ${quoted(name)} has the type ${nativeType}`);
    return `${exported(`result.${sql}`, type, 0)} AS ${names[i]}`;
  });
  return `SELECT ${selected.join(", ")} FROM ${from} AS result`;
}

const needsChange = (type: Type): boolean =>
  type.kind === "struct" || type.kind.startsWith("interval") || innerTypes(type).some(needsChange);
