// What the footers of Parquet files say about their columns, beyond the types that DuckDB gives them.
import { Schema } from "apache-arrow/fb/schema";
import {
  type ArrowField,
  type ColumnStatistics,
  FerryError,
  MessageSplitter,
  parseMetadata,
  readSchema,
} from "../../../../lib/connector/index.js";
import type { DataFile } from "../../catalog/datasets.js";
import { fileList } from "../../catalog/describe.js";
import type { Connection } from "../../connection.js";
import { boundAsNumber, columnStatistics, ESTIMATES, type LeafEstimates } from "./statistics.js";

/** What must be known of a primitive value, at any depth of a column, to read it as it was meant. */
export interface Leaf {
  /** The finest unit that the writer puts into an INT96 timestamp. */
  readonly int96?: "micros" | "nanos" | undefined;
  /** Days before the reform of 1582 are counted by the Julian calendar, and the file may hold some. */
  readonly julian?: boolean | undefined;
  /** The integer is a duration with this many digits after the second. */
  readonly durationDigits?: number | undefined;
  /** A time in nanoseconds that is marked as UTC, which DuckDB would cut to microseconds. */
  readonly utcNanos?: boolean | undefined;
  /** DuckDB would read it as a rounded DOUBLE. */
  readonly wideDecimal?: boolean | undefined;
  readonly onlyNulls?: boolean | undefined;
}

/** A top-level column of one file. */
export interface StoredColumn {
  readonly name: string;
  /** As DuckDB spells it. */
  readonly type: string;
  /** Depth first. */
  readonly leaves: readonly Leaf[];
  readonly withoutNulls: boolean;
  /** The file has no rows, or NULL in all of them. */
  readonly withoutValues: boolean;
  /** Those of its file. */
  readonly rows: number;
  /** Undefined for a nested column. */
  readonly statistics: ColumnStatistics | undefined;
  /** The greatest distance of a value from zero, or infinity if the statistics do not tell. */
  readonly largest: number;
  /** Its bounds may leave values out, and DuckDB would trust them. */
  readonly hasUnsoundBounds: boolean;
}

export interface Footer {
  readonly path: string;
  readonly rows: number;
  readonly columns: readonly StoredColumn[];
}

export const layoutOf = ({ columns }: Footer): string => JSON.stringify(columns.map(({ name }) => name));

/** A node of a file's schema. They come depth first, after a root. */
interface SchemaNode {
  readonly file_name: string;
  readonly name: string;
  readonly type: string | null;
  readonly repetition_type: string | null;
  readonly num_children: number | null;
  readonly duckdb_type: string | null;
  readonly logical_type: string | null;
  readonly precision: number | null;
}

interface LeafStats extends LeafEstimates {
  readonly file_name: string;
  readonly column_id: number;
  readonly without_nulls: boolean;
  readonly without_values: boolean;
  readonly largest: number | null;
  readonly since_1900: boolean;
  /** The deprecated bounds, which are ordered by signed comparison whatever the type. */
  readonly signed_bounds: boolean;
  readonly unordered_bounds: boolean;
}

/** What a file's writer has noted in it. */
interface Notes {
  readonly createdBy: string;
  readonly values: ReadonlyMap<string, string>;
  readonly arrowFields: readonly ArrowField[];
}

const ARROW_SCHEMA = "ARROW:schema";
const SPARK_SCHEMA = "org.apache.spark.sql.parquet.row.metadata";
const SPARK_VERSION = "org.apache.spark.version";
const SPARK_JULIAN = "org.apache.spark.legacyDateTime";
const SPARK_JULIAN_INT96 = "org.apache.spark.legacyINT96";
const HIVE_GREGORIAN = "writer.date.proleptic";
const KEYS = [ARROW_SCHEMA, SPARK_SCHEMA, SPARK_VERSION, SPARK_JULIAN, SPARK_JULIAN_INT96, HIVE_GREGORIAN];

export async function readFooters(connection: Connection, sourceFiles: readonly DataFile[]): Promise<Footer[]> {
  const files = fileList(sourceFiles);
  const nodes = await connection.rows<SchemaNode>(
    `SELECT file_name, name, type, repetition_type, num_children, duckdb_type, logical_type, "precision"
     FROM parquet_schema(${files}) ORDER BY file_name, column_id`,
  );
  const stats = await connection.rows<LeafStats>(
    `SELECT file_name, column_id, bool_and(stats_null_count IS NOT DISTINCT FROM 0) AS without_nulls,
       bool_and(num_values = 0 OR stats_null_count IS NOT DISTINCT FROM num_values) AS without_values,
       sum(total_uncompressed_size)::DOUBLE AS bytes,
       CASE WHEN bool_and(coalesce(isfinite(low + high), false)) THEN max(greatest(low, high)) END AS largest,
       bool_and(coalesce(regexp_matches(least_value, '^(19|[2-9]\\d)\\d\\d-[^B]*$'), stats_null_count = num_values, false)) AS since_1900,
       bool_or(stats_min_value IS NULL AND stats_min IS NOT NULL) AS signed_bounds,
       bool_or(CASE WHEN type IN ('FLOAT', 'DOUBLE') THEN concat(least_value, greatest_value) ILIKE '%nan%'
         ELSE type = 'INT96' AND least_value IS NOT NULL END) AS unordered_bounds,
       ${ESTIMATES}
     FROM (
       SELECT *, abs(TRY_CAST(stats_min_value AS DOUBLE)) AS low, abs(TRY_CAST(stats_max_value AS DOUBLE)) AS high,
         coalesce(stats_min_value, stats_min) AS least_value, coalesce(stats_max_value, stats_max) AS greatest_value,
         ${boundAsNumber("least_value")} AS from_number, ${boundAsNumber("greatest_value")} AS to_number
       FROM parquet_metadata(${files})
     ) GROUP BY ALL`,
  );
  const summaries = await connection.rows<{ file_name: string; num_rows: number; created_by: string | null }>(
    `SELECT file_name, num_rows, created_by FROM parquet_file_metadata(${files})`,
  );
  const notesOf = await readNotes(connection, files);
  const statsOf = new Map(stats.map((leaf) => [`${leaf.column_id}:${leaf.file_name}`, leaf]));
  const nodesOf = new Map<string, SchemaNode[]>();
  for (const node of nodes) nodesOf.get(node.file_name)?.push(node) ?? nodesOf.set(node.file_name, []);
  return summaries.map(({ file_name: path, num_rows: rows, created_by: createdBy }) => {
    const notes = { createdBy: createdBy ?? "", ...notesOf(path) };
    return {
      path,
      rows,
      columns: topColumns(nodesOf.get(path) ?? [], (leaf) => statsOf.get(`${leaf}:${path}`), { notes, rows }),
    };
  });
}

async function readNotes(connection: Connection, files: string): Promise<(path: string) => Omit<Notes, "createdBy">> {
  // Grouped, since the files of a table mostly repeat one long schema.
  const pairs = await connection.rows<{ name: string; text: string | null; paths: string[] }>(
    `SELECT key::VARCHAR AS name, value::VARCHAR AS text, list(file_name) AS paths FROM parquet_kv_metadata(${files})
     WHERE key::VARCHAR IN (${KEYS.map((key) => `'${key}'`).join(", ")}) GROUP BY ALL`,
  );
  const values = new Map<string, Map<string, string>>();
  const arrowFields = new Map<string, ArrowField[]>();
  for (const { name, text, paths } of pairs) {
    const fields = name === ARROW_SCHEMA && arrowFieldsIn(text ?? "");
    for (const path of paths) {
      if (fields) arrowFields.set(path, fields);
      else values.set(path, (values.get(path) ?? new Map()).set(name, text ?? ""));
    }
  }
  return (path) => ({ values: values.get(path) ?? new Map(), arrowFields: arrowFields.get(path) ?? [] });
}

/** None if the note is no Arrow schema. The file's own schema then stands alone, as for any other reader. */
function arrowFieldsIn(base64: string): ArrowField[] {
  try {
    const [message] = new MessageSplitter().push(Buffer.from(base64, "base64"));
    const schema: Schema | null | undefined = message && parseMetadata(message.metadata).header(new Schema());
    return schema ? readSchema(schema) : [];
  } catch (error) {
    if (error instanceof FerryError) return [];
    throw error;
  }
}

const arrowLeaves = (field: ArrowField): ArrowField[] =>
  field.children.length === 0 ? [field] : field.children.flatMap(arrowLeaves);

function topColumns(
  nodes: readonly SchemaNode[],
  statsOf: (leaf: number) => LeafStats | undefined,
  { notes, rows }: { readonly notes: Notes; readonly rows: number },
): StoredColumn[] {
  const columns: StoredColumn[] = [];
  let leafCount = 0;
  for (let next = 0; next < nodes.length; ) {
    const start = next;
    for (let open = 1; open > 0 && next < nodes.length; next++) open += (nodes[next]?.num_children ?? 0) - 1;
    const [top, ...inner] = nodes.slice(start, next);
    if (top === undefined) break;
    const leaves = [top, ...inner].filter((node) => !node.num_children);
    const stats = leaves.map(() => statsOf(leafCount++));
    const field = [notes.arrowFields[columns.length], ...notes.arrowFields].find((one) => one?.name === top.name);
    const inArrow = field && arrowLeaves(field).length === leaves.length ? arrowLeaves(field) : [];
    const isFlat = inner.length === 0 && top.repetition_type !== "REPEATED";
    const hasUnsoundBounds = leaves.some((node, i) => areUnsound(stats[i], node, notes));
    columns.push({
      name: top.name,
      type: top.duckdb_type ?? "",
      leaves: leaves.map((node, i) => describeLeaf(node, { stats: stats[i], arrow: inArrow[i], notes })),
      // A file without rows has no statistics, and no NULL either.
      withoutNulls: top.repetition_type === "REQUIRED" || (isFlat && (stats[0]?.without_nulls ?? true)),
      withoutValues: rows === 0 || (isFlat && stats[0]?.without_values === true),
      rows,
      statistics: isFlat && stats[0] ? columnStatistics(stats[0], top.duckdb_type ?? "", rows) : undefined,
      largest: stats[0] ? ((hasUnsoundBounds ? null : stats[0].largest) ?? Number.POSITIVE_INFINITY) : 0,
      hasUnsoundBounds,
    });
  }
  return columns;
}

/** Arrow before its release 4, Polars and ClickHouse have all compared the bytes of a decimal wrongly. */
const ORDERS_DECIMALS = /^(parquet-mr|parquet-cpp-arrow|parquet-rs|DuckDB|impala)/;

function areUnsound(stats: LeafStats | undefined, node: SchemaNode, { createdBy }: Notes): boolean {
  if (stats === undefined) return false;
  const isBytes = node.type?.endsWith("BYTE_ARRAY");
  if (isBytes && node.duckdb_type?.startsWith("DECIMAL") && !ORDERS_DECIMALS.test(createdBy)) return true;
  return stats.unordered_bounds || (stats.signed_bounds && Boolean(isBytes || node.duckdb_type?.startsWith("U")));
}

function describeLeaf(
  node: SchemaNode,
  { stats, arrow, notes }: { stats: LeafStats | undefined; arrow: ArrowField | undefined; notes: Notes },
): Leaf {
  const isInteger = /^BIGINT(\[\])?$/.test(node.duckdb_type ?? "");
  const mayBeAncient = stats !== undefined && !stats.since_1900;
  return {
    int96: node.type !== "INT96" ? undefined : isFromSpark(notes) ? "micros" : "nanos",
    julian: (mayBeAncient && isJulian(node, notes)) || undefined,
    durationDigits: isInteger && arrow?.type.id === "duration" ? arrow.type.digits : undefined,
    utcNanos: /^TimeType\(isAdjustedToUTC=1.*NanoSeconds/.test(node.logical_type ?? "") || undefined,
    wideDecimal: (node.precision ?? 0) > 38 || undefined,
    onlyNulls: node.duckdb_type === '"NULL"' || undefined,
  };
}

/** Other writers copy Spark's notes along with the rows, so the library that wrote the file counts too. */
const isFromSpark = ({ createdBy, values }: Notes): boolean =>
  createdBy.startsWith("parquet-mr") && (values.has(SPARK_VERSION) || values.has(SPARK_SCHEMA));

/** Spark left the Julian calendar with 3.0, and for INT96 with 3.1. Its early releases did not note their version. */
function isJulian({ type, duckdb_type: nativeType }: SchemaNode, notes: Notes): boolean {
  const { values } = notes;
  if (!/^(DATE|TIMESTAMP)/.test(nativeType ?? "")) return false;
  if (nativeType?.startsWith("DATE") && values.get(HIVE_GREGORIAN) === "false") return true;
  if (!values.has(SPARK_VERSION) && isFromSpark(notes)) return true;
  const version = Number.parseFloat(values.get(SPARK_VERSION) ?? "");
  return type === "INT96" ? version < 3.1 || values.has(SPARK_JULIAN_INT96) : version < 3 || values.has(SPARK_JULIAN);
}
