// Describes a snapshot as a table, and writes its scans when statements run.
import { createHash } from "node:crypto";
import {
  ALWAYS,
  bug,
  type DeferredScan,
  deferredFrom,
  LruCache,
  type SqlColumn,
  type SqlTable,
  withNullable,
} from "../../../../lib/connector/index.js";
import type { DataFile, Dataset } from "../../catalog/datasets.js";
import { guessedBytes } from "../../catalog/describe.js";
import type { Connection } from "../../connection.js";
import { digitsUpTo } from "../parquet/parquet.js";
import { loadDeletedRows } from "./deleted-rows.js";
import { FileLayouts } from "./layouts.js";
import { scanPredicate } from "./scan-predicate.js";
import { type ScannedColumn, type ScanSql, scanSql } from "./scan-sql.js";
import type { LakeField, LakeSnapshot, ScanFiles } from "./snapshot.js";
import type { LakeStorage } from "./storage.js";
import { servedType } from "./types.js";

/** The length of all the scans that a snapshot keeps, with their requests. */
const KEPT_SQL_LENGTH = 2 ** 20;

/** A snapshot lives as long as its dataset, which lives as long as a call may read it. */
const tables = new WeakMap<Dataset, LakeTable>();
const layoutsByStorage = new WeakMap<LakeStorage, FileLayouts>();

/** The table for a snapshot, whose dataset's stamp must tell it from any other. Its size does not grow with the files. */
export function describeSnapshot(dataset: Dataset, snapshot: LakeSnapshot, storage: LakeStorage): SqlTable {
  const layouts = layoutsByStorage.get(storage) ?? new FileLayouts(storage);
  layoutsByStorage.set(storage, layouts);
  const key = createHash("sha256").update(dataset.stamp).digest("hex").slice(0, 16);
  const columns = snapshot.columns.map((field, i) => describeColumn(snapshot, field, `lake${i}`));
  tables.set(dataset, new LakeTable(key, dataset, snapshot, columns, layouts));
  const { rows } = snapshot;
  const bytes = rows === undefined ? snapshot.bytes : Math.max(guessedBytes(columns, rows), snapshot.bytes ?? 0);
  return { name: [...(dataset.namespace ?? []), dataset.name], from: deferredFrom(key), columns, rows, bytes };
}

function describeColumn(snapshot: LakeSnapshot, field: LakeField, sql: string): SqlColumn {
  const type = servedType(field.type);
  const column = { name: field.name, nativeType: field.nativeType, sql, type };
  if (type === undefined) return column;
  if (field.type.kind === "void") return { ...column, sqlType: type, onlyNulls: true };
  const { withoutNulls, largest } = snapshot.summaryOf?.(field) ?? {};
  const wholeDigits = type.kind === "decimal" && largest !== undefined ? digitsUpTo(largest) : undefined;
  // Only the schema makes a column required, or the commit of a first NULL would fail the plans that were made before.
  const sqlType = withNullable(type, !(field.isRequired || withoutNulls));
  return { ...column, type: withNullable(type, !field.isRequired), sqlType, wholeDigits };
}

interface TableScan extends ScanSql {
  /** The table's dataset, with the files that are read. */
  readonly scanned: Dataset;
}

class LakeTable {
  readonly #scans = new LruCache<TableScan>(KEPT_SQL_LENGTH);

  constructor(
    readonly key: string,
    readonly dataset: Dataset,
    readonly snapshot: LakeSnapshot,
    readonly columns: readonly SqlColumn[],
    readonly layouts: FileLayouts,
  ) {}

  async scan(connection: Connection, { text, request }: DeferredScan): Promise<TableScan> {
    const kept = this.#scans.get(text);
    if (kept) return kept;
    const { snapshot } = this;
    const { columns = snapshot.columns.keys(), predicate = ALWAYS } = request() ?? {};
    const wanted = [...new Set(columns)].flatMap((i): ScannedColumn[] => {
      const { sqlType: type, sql = "" } = this.columns[i] ?? {};
      return type ? [{ field: snapshot.columns[i] as LakeField, type, sql }] : [];
    });
    const files = await snapshot.files(await scanPredicate(connection, predicate, snapshot.columns), connection);
    const opened: DataFile[] = [];
    const scanFiles: ScanFiles = async (some, read) => {
      const found = await this.layouts.open(connection, snapshot.tableId, some);
      for (const { path, version, file } of found) opened.push({ path, version, size: file.bytes });
      return scanSql(snapshot, found, read);
    };
    const sql = await (snapshot.scan?.(files, wanted, scanFiles) ?? scanFiles(files, wanted));
    const scan = { ...sql, scanned: { ...this.dataset, files: opened } };
    this.#scans.add(text, scan, text.length + scan.from.length);
    return scan;
  }
}

/** Completes the statements of one connection that read such tables. */
export class LakeScans {
  readonly #connection: Connection;
  readonly #loaded = new Set<string>();
  readonly #scanned = new Set<Dataset>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** For each scan so far, its table's dataset with the files that it reads. */
  get scanned(): Dataset[] {
    return [...this.#scanned];
  }

  /** What follows FROM for a scan. `datasets` are those of the statement's snapshots. */
  async from(scan: DeferredScan, datasets: readonly Dataset[]): Promise<string> {
    const table = datasets.map((dataset) => tables.get(dataset)).find((one) => one?.key === scan.key);
    if (table === undefined) throw bug("a statement reads a table that is not among its snapshots");
    const { from, deletedRows, scanned } = await table.scan(this.#connection, scan);
    this.#scanned.add(scanned);
    for (const deleted of deletedRows.filter(({ table: name }) => !this.#loaded.has(name))) {
      await loadDeletedRows(this.#connection, deleted);
      this.#loaded.add(deleted.table);
    }
    return from;
  }
}
