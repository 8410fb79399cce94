// A caller's tables as PostgreSQL's schemas and relations, each with an OID.
import { createHash } from "node:crypto";
import { nameIndex } from "../../../plan/names.js";
import { keyColumns } from "../../../plan/table.js";
import type { Field } from "../../../plan/types.js";
import { type CatalogTable, columnType } from "../../binder/tables.js";
import type { SqlSession } from "../session.js";
import { type ListedEnum, listEnums } from "./enums.js";
import type { KeyColumn } from "./keys.js";
import { fieldsOf, type SystemRelation } from "./relation.js";

export interface Schema {
  readonly oid: number;
  readonly name: string;
}

export interface Listed {
  readonly oid: number;
  readonly schema: Schema;
  readonly name: string;
  /** Whether its bare name finds it. */
  readonly isVisible: boolean;
  /** A table, a view or an index. */
  readonly kind: "r" | "v" | "i";
  /** The one that it is or indexes. Unset for the catalog's own. */
  readonly table?: CatalogTable;
  /** Those that a query can select. Undefined if the table is undescribed or cannot be read. */
  columns(): readonly Field[] | undefined;
}

/** A table's primary key. Sources do not tell its name, so it has the one that PostgreSQL would give it. */
export interface Key {
  readonly name: string;
  readonly of: Listed;
  readonly constraintOid: number;
  readonly indexOid: number;
  /** Undefined if the table is undescribed. Empty if a query cannot select all of them. */
  columns(): readonly KeyColumn[] | undefined;
}

export interface Viewpoint {
  readonly session?: SqlSession | undefined;
  /** Whether a bare name also finds a table in a schema. Every table that there is must then be given. */
  readonly searchesSchemas?: boolean | undefined;
}

export const PUBLIC: Schema = { oid: 2200, name: "public" };
export const PG_CATALOG: Schema = { oid: 11, name: "pg_catalog" };
const FIXED_SCHEMAS: readonly Schema[] = [PG_CATALOG, PUBLIC, { oid: 13_000, name: "information_schema" }];

/** Nobody logs in as this role. It owns every object, since no caller does. */
export const OWNER = { oid: 10, name: "ferry" } as const;

const FIRST_USER_OID = 16_384;
/** Some drivers read an OID as a signed integer. */
const OID_COUNT = 2 ** 31 - FIRST_USER_OID;

interface Placed {
  readonly schema: string;
  readonly name: string;
  readonly table: CatalogTable;
  readonly isVisible: boolean;
}

const keyOf = ({ schema, name }: Pick<Placed, "schema" | "name">): string => JSON.stringify([schema, name]);

/**
 * A table is listed under a name by which a query finds it. That takes its source's id if another source has the same
 * name. PostgreSQL's executor serves `t` also as `public.t`, which is listed once.
 */
function placed(tables: readonly CatalogTable[]): Placed[] {
  const plain = tables.map((table) => ({
    schema: table.name.slice(0, -1).join(".") || "public",
    name: table.name.at(-1) ?? "",
    table,
    isVisible: table.name.length === 1,
  }));
  const sources = new Map<string, Set<string | undefined>>();
  for (const one of plain) sources.set(keyOf(one), (sources.get(keyOf(one)) ?? new Set()).add(one.table.sourceId));
  const places = new Map<string, Placed>();
  const taken = new Set<string>();
  for (const one of plain.toSorted((a, b) => Number(b.isVisible) - Number(a.isVisible))) {
    const { sourceId, name } = one.table;
    if (taken.has(keyOf(one) + sourceId)) continue;
    taken.add(keyOf(one) + sourceId);
    const isShared = sourceId && sources.get(keyOf(one))?.size !== 1;
    const place = isShared ? { ...one, schema: [sourceId, ...name.slice(0, -1)].join("."), isVisible: false } : one;
    places.set(keyOf(place), place);
  }
  return [...places].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, place]) => place);
}

export class Listing {
  readonly database: string;
  readonly session: SqlSession | undefined;
  readonly schemas: readonly Schema[];
  readonly relations: readonly Listed[];
  readonly keys: readonly Key[];
  readonly #tables: readonly CatalogTable[];
  #enums: readonly ListedEnum[] | undefined;
  readonly #oids = new Set<number>();

  constructor(
    tables: readonly CatalogTable[],
    own: readonly SystemRelation[],
    { session, searchesSchemas }: Viewpoint,
  ) {
    this.#tables = tables;
    this.session = session;
    this.database = session?.database ?? "ferry";
    const schemas = new Map(FIXED_SCHEMAS.map((schema) => [schema.name, schema]));
    const schemaNamed = (name: string): Schema => {
      const schema = schemas.get(name) ?? { oid: this.#oidFor(name), name };
      schemas.set(name, schema);
      return schema;
    };
    const system = own.map((relation): Listed => {
      const { oid, schema, name } = relation;
      return {
        oid: oid ?? this.#oidFor(keyOf(relation)),
        schema: schemaNamed(schema),
        name,
        isVisible: schema === PG_CATALOG.name,
        kind: oid === undefined ? "v" : "r",
        columns: () => fieldsOf(relation),
      };
    });
    const places = placed(tables);
    const named = nameIndex([...system.filter(({ isVisible }) => isVisible), ...places], ({ name }) => [name]);
    const served = places.map(
      (place): Listed => ({
        ...place,
        isVisible: place.isVisible || (searchesSchemas === true && named(place.name).length === 1),
        oid: this.#oidFor(keyOf(place)),
        schema: schemaNamed(place.schema),
        kind: "r",
        columns: () => columnsOf(place.table),
      }),
    );
    this.keys = served.filter(hasKey).map((of) => {
      const oidAs = (kind: string): number => this.#oidFor(kind + keyOf({ schema: of.schema.name, name: of.name }));
      const oids = { constraintOid: oidAs("constraint"), indexOid: oidAs("index") };
      return { name: `${of.name}_pkey`, of, ...oids, columns: () => keyColumnsOf(of) };
    });
    this.relations = [...system, ...served, ...this.keys.map(indexOf)];
    this.schemas = [...schemas.values()];
  }

  /** Throws to have the tables described that may have one. */
  get enums(): readonly ListedEnum[] {
    this.#enums ??= listEnums(this.#tables, (name) => this.#oidFor(`type ${name}`));
    return this.#enums;
  }

  /** Made from the name, so that it is the same in the next statement, at any replica, whatever else is served. */
  #oidFor(key: string): number {
    let offset = createHash("sha256").update(key).digest().readUInt32BE() % OID_COUNT;
    while (this.#oids.has(offset)) offset = (offset + 1) % OID_COUNT;
    this.#oids.add(offset);
    return FIRST_USER_OID + offset;
  }
}

function columnsOf({ columns, problem, undescribed }: CatalogTable): Field[] | undefined {
  if (problem || undescribed) return undefined;
  return columns
    .map((column) => ({ name: column.name, type: columnType(column) }))
    .filter(({ type }) => type.kind !== "unknown");
}

const hasKey = ({ table }: Listed): boolean =>
  table?.undescribed ? table.hasPrimaryKey === true : keyColumns(table?.columns ?? []).length > 0;

function keyColumnsOf({ table, columns }: Listed): KeyColumn[] | undefined {
  const names = columns()?.map(({ name }) => name);
  if (table === undefined || names === undefined) return undefined;
  const key = keyColumns(table.columns).map(({ name }) => ({ name, number: names.indexOf(name) + 1 }));
  return key.every(({ number }) => number > 0) ? key : [];
}

const indexOf = ({ name, of, indexOid, columns }: Key): Listed => ({
  ...of,
  oid: indexOid,
  name,
  kind: "i",
  columns() {
    const all = of.columns() ?? [];
    return columns()?.flatMap(({ number }) => all[number - 1] ?? []);
  },
});
