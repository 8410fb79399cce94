import {
  type CreateTable,
  type CreateView,
  type Insert,
  RAISED_ERROR_PREFIX,
  type SqlTable,
  type Update,
} from "../../../lib/connector/index.js";
import type { FileCatalog } from "../catalog/catalog.js";
import type { Served } from "../catalog/describer.js";
import type { Connection } from "../connection.js";
import { INVALIDATED, nativeError } from "../errors.js";
import { qualified, viewComment } from "../formats/database.js";
import { quoteName, quoteText } from "../quote.js";
import { columnNamed, defaultText, fitted, newColumns, withNames } from "./columns.js";
import type { DatabaseFile } from "./database-file.js";
import { heldFile } from "./databases.js";
import type { Staged, Store } from "./store.js";

/** A database does not count a view's rows. */
export const isView = (table: SqlTable, { dataset }: Served): boolean =>
  dataset.format?.isDatabase === true && table.rows === undefined;

/** Errors are numbered per call, so a number stored in a view would name the wrong error in a later plan. */
const RAISE = new RegExp(`error\\('${RAISED_ERROR_PREFIX}\\d+'`, "g");

/** The three headers that come before a database's blocks. */
const HEADER_BYTES = 3 * 4096;

/** Changes a DuckDB database in one of its own transactions. */
export class DatabaseStore implements Store {
  readonly #connection: Connection;
  readonly #catalog: FileCatalog;
  readonly #database: Served;

  constructor(connection: Connection, catalog: FileCatalog, database: Served) {
    this.#connection = connection;
    this.#catalog = catalog;
    this.#database = database;
  }

  insert({ table, columns, rows }: Insert): Promise<Staged> {
    const values = columns.map((name, i) => fitted(`c${i}`, columnNamed(table, name)));
    const into = `${this.#sqlName(table.name)} (${columns.map(quoteName).join(", ")})`;
    return this.#stage([], `INSERT INTO ${into} SELECT ${values.join(", ")} FROM ${rows}`);
  }

  delete(table: SqlTable, condition: string): Promise<Staged> {
    return this.#stage([], `DELETE FROM ${this.#sqlName(table.name)} WHERE ${condition}`);
  }

  update({ table, condition, assignments }: Update): Promise<Staged> {
    const sets = assignments.map(
      ({ column, sql }) => `${quoteName(column)} = ${fitted(sql, columnNamed(table, column))}`,
    );
    return this.#stage([], `UPDATE ${this.#sqlName(table.name)} SET ${sets.join(", ")} WHERE ${condition}`);
  }

  async create({ name, fields, rows, defaults }: CreateTable): Promise<Staged> {
    const columns: string[] = [];
    for (const [i, { sql, nativeType, type }] of newColumns(fields).entries()) {
      const text = await defaultText(this.#connection, defaults?.[i], type);
      const fallback = text === undefined ? "" : ` DEFAULT CAST(${quoteText(text)} AS ${nativeType})`;
      columns.push(`${sql} ${nativeType}${type.nullable ? "" : " NOT NULL"}${fallback}`);
    }
    const values = fields.map(({ type }, i) => withNames(`c${i}`, type));
    return this.#stage(
      [...this.#schemaOf(name), `CREATE OR REPLACE TABLE ${this.#sqlName(name)} (${columns.join(", ")})`],
      rows && `INSERT INTO ${this.#sqlName(name)} SELECT ${values.join(", ")} FROM ${rows}`,
    );
  }

  createView({ name, fields, sql }: CreateView, read: readonly Pick<SqlTable, "name">[]): Promise<Staged> {
    const names = newColumns(fields).map((column) => column.sql);
    const selected = fields.map(({ type }, i) => `${withNames(`c${i}`, type)} AS ${names[i]}`);
    const body = sql.replace(RAISE, "error('a value fails a check in the definition of a view'");
    const query = `SELECT ${selected.join(", ")} FROM (${body}) AS body(${fields.map((_, i) => `c${i}`).join(", ")})`;
    return this.#stage([
      ...this.#schemaOf(name),
      `CREATE OR REPLACE VIEW ${this.#sqlName(name)} AS ${query}`,
      `COMMENT ON VIEW ${this.#sqlName(name)} IS ${quoteText(viewComment(read))}`,
    ]);
  }

  drop(table: SqlTable): Promise<Staged> {
    return this.#stage([`DROP ${isView(table, this.#database) ? "VIEW" : "TABLE"} ${this.#sqlName(table.name)}`]);
  }

  #sqlName(name: readonly string[]): string {
    return qualified(this.#database.alias, name);
  }

  #schemaOf([schema = "", table]: readonly string[]): string[] {
    return table ? [`CREATE SCHEMA IF NOT EXISTS ${quoteName(this.#database.alias)}.${quoteName(schema)}`] : [];
  }

  async #stage(definitions: readonly string[], counted?: string): Promise<Staged> {
    const connection = this.#connection;
    const { dataset } = this.#database;
    const file = heldFile(dataset.path);
    const sizeBefore = file.size;
    // Only a commit can start a checkpoint, so until then all that the file gains belongs to this change.
    let isCommitting = false;
    const abandon = async (): Promise<void> => {
      if (isCommitting) return;
      await connection.end("ROLLBACK");
      await file.shrinkTo(sizeBefore);
    };
    const commit = async (): Promise<void> => {
      isCommitting = true;
      await connection.end("COMMIT").catch(async (error) => {
        const { text } = nativeError(error);
        isCommitting = !text.startsWith("Failed to commit") || /checkpoint/i.test(text);
        if (INVALIDATED.test(text)) await this.#reopen(file).catch(() => {});
        // The write-ahead log has the change, and a checkpoint will apply it once there is room.
        if (!text.includes("COMMIT succeeded and is durable")) throw error;
      });
    };
    try {
      await connection.begin();
      for (const sql of definitions) await connection.run(sql);
      const rows = counted ? await connection.change(counted) : 0;
      const rowsOnly = definitions.length === 0;
      return { rows, abandon, commit: () => this.#catalog.commitToDatabase(dataset, commit, { rowsOnly }) };
    } catch (error) {
      await abandon().catch(() => {});
      throw error;
    }
  }

  /** After a failed checkpoint DuckDB fails every query on the database until it is attached again. */
  async #reopen(file: DatabaseFile): Promise<void> {
    const { alias, dataset } = this.#database;
    const name = quoteName(alias);
    // Bypasses the lanes and their interrupts, so that a cancelled call does not stop halfway.
    const reattach = `DETACH ${name}; ATTACH ${quoteText(dataset.path)} AS ${name} (TYPE duckdb, READ_WRITE)`;
    await this.#connection.native.run(reattach);
    const [used] = await this.#connection.rows<{ bytes: number }>(
      `SELECT total_blocks * block_size AS bytes FROM pragma_database_size() WHERE database_name = ${quoteText(alias)}`,
    );
    if (used) await file.shrinkTo(HEADER_BYTES + used.bytes);
  }
}
