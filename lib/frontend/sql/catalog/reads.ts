// A table of the catalog goes into a plan as its rows, so any engine can answer, and sees only what the caller may.
// A statement is bound first without rows, which shows the ones that it needs, and then with those.
import type { RangeVar } from "libpg-query";
import { extend } from "../../../plan/build.js";
import type { Column, Expr } from "../../../plan/expr.js";
import { DEFAULT_PLAN_LIMITS } from "../../../plan/limits.js";
import type { Output, Rel } from "../../../plan/rel.js";
import { isInteger } from "../../../plan/types.js";
import { tooLarge } from "../../binder/mistakes.js";
import { constant, newColumn } from "../../binder/operand.js";
import { ORIGIN } from "../../binder/relations.js";
import { type CatalogTable, checkUnambiguous, checkUsable, fullName, tablesNamed } from "../../binder/tables.js";
import { dottedName, nameParts } from "../ast.js";
import { at } from "../error.js";
import { searchTables } from "./bare-names.js";
import { type Key, type Listed, Listing, type Viewpoint } from "./listing.js";
import { narrow, type Scan, type ScanColumn } from "./narrowing.js";
import { type Cell, cellOf, fieldsOf, type Row, STANDS_FOR, type SystemRelation } from "./relation.js";
import { SYSTEM_RELATIONS, systemRelation } from "./relations.js";
import { checkDescribed } from "./undescribed.js";

const valuesOf = (output: readonly Column[], rows: readonly Expr[][]): Rel => ({
  kind: "values",
  ...ORIGIN,
  rows,
  output,
  order: [],
});

/** A column that is the same in all rows is written once. */
function written(relation: SystemRelation, columns: readonly Column[], rows: readonly Row[]): Rel {
  const [first] = rows;
  if (first === undefined) return valuesOf(columns, []);
  const cell = (row: Row, column: Column): Cell => cellOf(relation, row, column);
  const value = (row: Row, column: Column): Expr => {
    const own = cell(row, column);
    if (typeof own === "object" && own) return constant(own.map(BigInt), column.type);
    return constant(typeof own === "number" && isInteger(column.type) ? BigInt(own) : own, column.type);
  };
  const varying = columns.filter(
    (column, i) => i === 0 || rows.some((row) => cell(row, column) !== cell(first, column)),
  );
  if (rows.length * varying.length > DEFAULT_PLAN_LIMITS.maxNodes)
    throw tooLarge(
      `${rows.length} rows of ${relation.name} are too many for a plan`,
      "ask about fewer tables at a time",
    );
  const cells = rows.map((row) => varying.map((column) => value(row, column)));
  const fixed = columns.filter((column) => !varying.includes(column));
  return extend(
    ORIGIN,
    valuesOf(varying, cells),
    fixed.map((column) => ({ column, expr: value(first, column) })),
  );
}

const tablesBehind = (rows: readonly Row[]): CatalogTable[] => rows.flatMap((row) => row[STANDS_FOR]?.table ?? []);

/** A table that cannot be read has no columns. That is an error only where nothing else is asked about. */
function knownRows(rows: readonly Row[]): readonly Row[] {
  const known = rows.filter((row) => row[STANDS_FOR] === undefined);
  if (known.length === 0) for (const table of tablesBehind(rows)) checkUsable(table, table.name.join("."));
  return known;
}

export class Catalog {
  readonly #tables: readonly CatalogTable[];
  readonly #viewpoint: Viewpoint;
  #listing: Listing | undefined;
  readonly #rows = new Map<SystemRelation, readonly Row[]>();
  readonly #scans = new Map<Scan, RangeVar>();
  readonly #columns = new Map<number, ScanColumn>();
  /** By column id, the values that go into the plan. */
  readonly #cells = new Map<number, () => Cell[]>();
  #chosen: ReadonlyMap<RangeVar, readonly Row[]> | undefined;
  /** The ids of the columns that hold a schema's name. */
  readonly #schemaNames = new Set<number>();
  #showsSchemas = false;

  constructor(tables: readonly CatalogTable[], viewpoint: Viewpoint) {
    this.#tables = tables;
    this.#viewpoint = viewpoint;
  }

  get isUsed(): boolean {
    return this.#listing !== undefined;
  }

  get listing(): Listing {
    this.#listing ??= new Listing(this.#tables, SYSTEM_RELATIONS, this.#viewpoint);
    return this.#listing;
  }

  /** A served table keeps its bare name, even if the catalog has one like it. */
  #relationNamed(parts: readonly string[]): SystemRelation | undefined {
    const relation = systemRelation(parts);
    return relation && (parts.length > 1 || tablesNamed(relation.name, this.#tables).length === 0)
      ? relation
      : undefined;
  }

  /** The dotted name under which a query reads a served table. */
  servedName(node: RangeVar): string {
    const name = dottedName(node);
    if (!this.#viewpoint.searchesSchemas || tablesNamed(name, this.#tables).length > 0) return name;
    const found = this.#served(nameParts(node));
    checkUnambiguous(name, found);
    checkDescribed(found);
    return found[0] ? fullName(found[0]) : name;
  }

  #served(parts: readonly string[]): readonly CatalogTable[] {
    const { searchesSchemas, session } = this.#viewpoint;
    return searchesSchemas
      ? searchTables(parts, this.#tables, session?.database)
      : tablesNamed(parts.join("."), this.#tables);
  }

  /**
   * For `pg_table_is_visible`, by which tools choose what to list. A list that gives each table's schema has them all.
   * Any other would show two tables as one, so it has only those that their bare names find.
   */
  isShown({ isVisible, table }: Listed): boolean {
    return isVisible || (this.#showsSchemas && table !== undefined);
  }

  /** What a query would read under this name. */
  find(parts: readonly string[]): Listed | undefined {
    const { relations } = this.listing;
    const own = this.#relationNamed(parts);
    if (own) return relations.find(({ schema, name }) => schema.name === own.schema && name === own.name);
    const [table, ...rivals] = this.#served(parts);
    if (table === undefined) {
      const [last, schema] = parts.toReversed();
      const isWithin = (index: Listed): boolean =>
        schema === undefined ? index.isVisible : index.schema.name === schema;
      return relations.find((one) => one.kind === "i" && one.name === last && isWithin(one));
    }
    if (rivals.length > 0) return undefined;
    const [bare] = table.name[0] === "public" ? table.name.slice(1) : [];
    const isAlias = ({ table: other }: Listed): boolean =>
      other?.sourceId === table.sourceId && other?.name.length === 1 && other.name[0] === bare;
    return relations.find((listed) => listed.table === table) ?? relations.find(isAlias);
  }

  /** Whether `oid` may have a value. A plan that looks it up need hold no other objects. */
  #mayBe(oid: Expr): (value: number) => boolean {
    if (oid.kind === "literal") return (value) => BigInt(value) === oid.value;
    const cells = oid.kind === "column" ? this.#cells.get(oid.column.id) : undefined;
    const possible = cells && new Set(cells());
    return (value) => possible?.has(value) ?? true;
  }

  relationsFor(oid: Expr): readonly Listed[] {
    const mayBe = this.#mayBe(oid);
    return this.listing.relations.filter((relation) => mayBe(relation.oid));
  }

  /** Throws to have their tables described. */
  keysFor(oid: Expr, field: "constraintOid" | "indexOid"): readonly Key[] {
    const mayBe = this.#mayBe(oid);
    const keys = this.listing.keys.filter((key) => mayBe(key[field]));
    checkDescribed(keys.flatMap(({ of }) => of.table ?? []));
    return keys.filter((key) => key.columns()?.length);
  }

  /** Undefined unless `node` names a table of the catalog. */
  read(node: RangeVar): Output | undefined {
    const relation = this.#relationNamed(nameParts(node));
    if (relation === undefined) return undefined;
    const columns = fieldsOf(relation).map(({ name, type }) => newColumn(type, name));
    const rows = this.#chosen?.get(node) ?? [];
    for (const column of columns) this.#cells.set(column.id, () => rows.map((row) => cellOf(relation, row, column)));
    if (this.#chosen) return { rel: written(relation, columns, rows), columns };
    const scan = { rows: this.#rows.get(relation) ?? relation.rows?.(this.listing) ?? [] };
    this.#rows.set(relation, scan.rows);
    this.#scans.set(scan, node);
    for (const column of columns) {
      const cell = (row: Row): Cell | undefined => (row[STANDS_FOR] ? row[column.name] : cellOf(relation, row, column));
      this.#columns.set(column.id, { scan, cell });
      if (column.name === "nspname") this.#schemaNames.add(column.id);
    }
    return { rel: valuesOf(columns, []), columns };
  }

  /** Chooses the rows for the statement that was bound without any. False if it reads no table of the catalog. */
  chooseRows({ rel, columns }: Output): boolean {
    if (this.#scans.size === 0) return false;
    this.#showsSchemas = columns.some(({ id }) => this.#schemaNames.has(id));
    const needed = new Map<RangeVar | undefined, Set<Row>>();
    narrow(rel, this.#columns, (scan, rows) => {
      const node = this.#scans.get(scan);
      needed.set(node, new Set([...(needed.get(node) ?? []), ...rows]));
    });
    const chosen = [...this.#scans].map(
      ([{ rows }, node]) => [node, rows.filter((row) => needed.get(node)?.has(row) ?? true)] as const,
    );
    checkDescribed(chosen.flatMap(([, rows]) => tablesBehind(rows)));
    this.#chosen = new Map(chosen.map(([node, rows]) => [node, at(node, () => knownRows(rows))]));
    return true;
  }
}
