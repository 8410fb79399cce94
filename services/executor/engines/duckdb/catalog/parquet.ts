import { quoted } from "../../../../../lib/plan/error.js";
import { isBinary, isText } from "../../../../../lib/plan/types.js";
import type { EngineColumn, EngineTable } from "../../engine.js";
import type { Connection } from "../connection.js";
import { describeColumns, fileList, guessedWidth, required, unreadable } from "./describe.js";
import { partitionsOf, refuseForeignKeys } from "./partitions.js";
import { type Source, shownPath } from "./sources.js";

/** A node of a file's schema. They come depth first, after a root. */
interface SchemaNode {
  readonly file_name: string;
  readonly name: string;
  readonly repetition_type: string | null;
  readonly num_children: number | null;
  readonly duckdb_type: string | null;
  readonly precision: number | null;
}

interface LeafStats {
  readonly file_name: string;
  readonly column_id: number;
  readonly without_nulls: boolean;
  readonly bytes: number;
  /** The greatest distance of a value from zero, if every row group tells its bounds as numbers. */
  readonly largest: number | null;
}

/** A top-level column, as one file or all of them have it. */
interface Stored {
  readonly name: string;
  readonly file: string;
  readonly type: string;
  /** DuckDB would read it as a rounded DOUBLE. */
  readonly hasWideDecimal: boolean;
  withoutNulls: boolean;
  bytes: number;
  largest: number;
  files: number;
}

export async function describeParquet(connection: Connection, source: Source): Promise<EngineTable> {
  const files = fileList(source.files);
  const nodes = await connection.rows<SchemaNode>(
    `SELECT file_name, name, repetition_type, num_children, duckdb_type, "precision"
     FROM parquet_schema(${files}) ORDER BY file_name, column_id`,
  );
  const stats = await connection.rows<LeafStats>(
    `SELECT file_name, column_id, bool_and(stats_null_count IS NOT DISTINCT FROM 0) AS without_nulls,
       sum(total_uncompressed_size)::DOUBLE AS bytes,
       CASE WHEN bool_and(coalesce(isfinite(low + high), false)) THEN max(greatest(low, high)) END AS largest
     FROM (
       SELECT *, abs(TRY_CAST(stats_min_value AS DOUBLE)) AS low, abs(TRY_CAST(stats_max_value AS DOUBLE)) AS high
       FROM parquet_metadata(${files})
     ) GROUP BY ALL`,
  );
  const [counted] = await connection.rows<{ rows: number }>(
    `SELECT sum(num_rows)::DOUBLE AS "rows" FROM parquet_file_metadata(${files})`,
  );
  const rows = counted?.rows ?? 0;
  const { stored, alike } = mergeFiles(nodes, stats);
  const partitions = partitionsOf(source);
  refuseForeignKeys(
    partitions,
    [...stored.values()].map(({ name }) => name),
  );
  const from = `read_parquet(${files}, ${partitions.options}${alike ? "" : ", union_by_name = true"})`;
  const inFiles = [...stored.values()];
  let bytes = 0;
  const columns = (await describeColumns(connection, from)).flatMap((described, i): EngineColumn[] => {
    if (partitions.foreignKeys.includes(described.name)) return [];
    const isKey = partitions.keys.some((key) => key.toLowerCase() === described.name.toLowerCase());
    const own = isKey ? undefined : alike ? inFiles[i] : stored.get(described.name);
    const wholeDigits = described.type?.kind === "decimal" ? digitsUpTo(own?.largest) : undefined;
    const column = {
      ...described,
      // DuckDB renames a column that differs from another only in case.
      name: own?.name ?? described.name,
      ...(wholeDigits !== undefined && { wholeDigits }),
    };
    if (own?.hasWideDecimal) return [{ ...column, type: undefined, nativeType: "DECIMAL of more than 38 digits" }];
    const isLong = column.type !== undefined && (isText(column.type) || isBinary(column.type));
    // Dictionary-encoded text is far smaller in the file than in Arrow.
    bytes += isLong && own ? Math.max(own.bytes, rows * 12) : rows * guessedWidth(column.type);
    return [own?.withoutNulls && own.files === source.files.length ? required(column) : column];
  });
  return { name: [source.name], from, columns, rows, bytes };
}

/** Rounded to a double, a number may seem to have one digit more than it has, but with this margin never one less. */
const digitsUpTo = (largest = Number.POSITIVE_INFINITY): number | undefined =>
  Number.isFinite(largest) ? Math.max(0, Math.floor(Math.log10(largest) + 1e-9) + 1) : undefined;

/** The columns of all files by name, and whether every file has the same ones in the same order. */
function mergeFiles(
  nodes: readonly SchemaNode[],
  stats: readonly LeafStats[],
): { stored: Map<string, Stored>; alike: boolean } {
  const statsOf = new Map(stats.map((leaf) => [`${leaf.column_id}:${leaf.file_name}`, leaf]));
  const stored = new Map<string, Stored>();
  const layouts = new Set<string>();
  const nodesByFile = new Map<string, SchemaNode[]>();
  for (const node of nodes) nodesByFile.get(node.file_name)?.push(node) ?? nodesByFile.set(node.file_name, []);
  for (const [file, fileNodes] of nodesByFile) {
    const columns = topColumns(fileNodes, (leaf) => statsOf.get(`${leaf}:${file}`));
    layouts.add(JSON.stringify(columns.map(({ name }) => name)));
    const seen = new Set<string>();
    for (const column of columns) {
      let key = column.name;
      while (seen.has(key)) key += "\0";
      seen.add(key);
      const earlier = stored.get(key);
      if (earlier === undefined) stored.set(key, column);
      else merge(earlier, column);
    }
  }
  const folded = new Set([...stored.values()].map(({ name }) => name.toLowerCase()));
  if (layouts.size > 1 && folded.size < stored.size) {
    throw unreadable(
      "the files have different columns, some named alike but for case",
      "give all files the same columns",
    );
  }
  return { stored, alike: layouts.size <= 1 };
}

/** DuckDB would cast one file's values to another's type, and round them without a word. */
function merge(into: Stored, column: Stored): void {
  if (into.type !== column.type || into.hasWideDecimal !== column.hasWideDecimal) {
    throw unreadable(
      `column ${quoted(into.name)} is ${into.type} in ${shownPath(into.file)} and ${column.type} in ${shownPath(column.file)}`,
      "write all files with the same types",
    );
  }
  into.withoutNulls &&= column.withoutNulls;
  into.bytes += column.bytes;
  into.largest = Math.max(into.largest, column.largest);
  into.files++;
}

function topColumns(nodes: readonly SchemaNode[], statsOf: (leaf: number) => LeafStats | undefined): Stored[] {
  const columns: Stored[] = [];
  let leaves = 0;
  for (let next = 0; next < nodes.length; ) {
    const start = next;
    for (let open = 1; open > 0 && next < nodes.length; next++) open += (nodes[next]?.num_children ?? 0) - 1;
    const [top, ...inner] = nodes.slice(start, next);
    if (top === undefined) break;
    const ownLeaves = [top, ...inner].filter((node) => !node.num_children);
    const stats = ownLeaves.map(() => statsOf(leaves++));
    const isFlat = inner.length === 0 && top.repetition_type !== "REPEATED";
    columns.push({
      name: top.name,
      file: top.file_name,
      type: top.duckdb_type ?? "",
      hasWideDecimal: ownLeaves.some((node) => (node.precision ?? 0) > 38),
      // A file without rows has no statistics, and no NULL either.
      withoutNulls: top.repetition_type === "REQUIRED" || (isFlat && (stats[0]?.without_nulls ?? true)),
      bytes: stats.reduce((sum, leaf) => sum + (leaf?.bytes ?? 0), 0),
      largest: stats[0] ? (stats[0].largest ?? Number.POSITIVE_INFINITY) : 0,
      files: 1,
    });
  }
  return columns;
}
