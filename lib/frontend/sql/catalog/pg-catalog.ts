// The tables of `pg_catalog` that have rows in Ferry, with the columns of PostgreSQL 15.
import { RANGE_NAMES } from "../../../plan/opaque.js";
import { unsupported } from "../../binder/mistakes.js";
import { pgTypeNamed, RANGE_ELEMENTS } from "../../binder/pg-types.js";
import { BTREE } from "./keys.js";
import { type Listed, type Listing, OWNER, PG_CATALOG } from "./listing.js";
import { type Declaration, type Row, STANDS_FOR } from "./relation.js";
import { DEFAULT_COLLATION, declaredAs, ROUTINES, storageOf, typeRows } from "./types.js";

export const UTF8 = 6;
const DATABASE_OID = 5;
const CALLER_OID = 16_383;

function attributeRows(relation: Listed, listing: Listing): Row[] {
  const rows = relation.columns()?.map(({ name, type: own }, i) => {
    const { type, modifier } = declaredAs(own, listing);
    return {
      attrelid: relation.oid,
      attname: name,
      atttypid: type.oid,
      attnum: i + 1,
      attndims: type.element ? 1 : 0,
      atttypmod: modifier,
      attnotnull: !own.nullable && relation.kind !== "i",
      ...storageOf(type, "att"),
    };
  });
  return rows ?? [{ attrelid: relation.oid, [STANDS_FOR]: relation }];
}

const withKeys = ({ keys }: Listing): Set<number> => new Set(keys.map(({ of }) => of.oid));

function classRows(listing: Listing): Row[] {
  const indexed = withKeys(listing);
  return listing.relations.map(({ oid, name, schema, kind }) => ({
    oid,
    relname: name,
    relnamespace: schema.oid,
    relam: kind === "i" ? BTREE.oid : 0,
    relhasindex: indexed.has(oid),
    relkind: kind,
  }));
}

function tableRows(listing: Listing): Row[] {
  const indexed = withKeys(listing);
  return listing.relations.flatMap(({ oid, schema, name, kind }) =>
    kind === "r" ? { schemaname: schema.name, tablename: name, hasindexes: indexed.has(oid) } : [],
  );
}

const labelRows = ({ enums }: Listing): Row[] =>
  enums.flatMap(({ type, labels }) =>
    labels.map(({ oid, name }, i) => ({ oid, enumtypid: type.oid, enumsortorder: i + 1, enumlabel: name })),
  );

/** Other callers are not shown. */
export const rolesOf = ({ session }: Listing): { readonly oid: number; readonly name: string }[] =>
  session && session.user !== OWNER.name ? [OWNER, { oid: CALLER_OID, name: session.user }] : [OWNER];

function settingRows({ session }: Listing): Row[] {
  if (session === undefined) throw unsupported("pg_settings, without a session,", "ask on the PostgreSQL port");
  const spelt = (name: string): string =>
    ["DateStyle", "IntervalStyle", "TimeZone"].find((own) => own.toLowerCase() === name) ?? name;
  return [...session.settings].map(([name, setting]) => ({ name: spelt(name), setting }));
}

export const PG_CATALOG_TABLES: Readonly<Record<string, Declaration>> = {
  pg_namespace: {
    oid: 2615,
    columns: "oid:oid nspname nspowner:oid nspacl:text[]",
    usual: { nspowner: OWNER.oid },
    rows: ({ schemas }) => schemas.map(({ oid, name }) => ({ oid, nspname: name })),
  },
  // Without `relnatts`, for which every listing would have to describe its tables.
  pg_class: {
    oid: 1259,
    columns: `oid:oid relname relnamespace:oid reltype:oid reloftype:oid relowner:oid relam:oid relfilenode:oid
      reltablespace:oid relpages:int4 reltuples:float4 relallvisible:int4 reltoastrelid:oid relhasindex:bool
      relisshared:bool relpersistence relkind relchecks:int2 relhasrules:bool relhastriggers:bool relhassubclass:bool
      relrowsecurity:bool relforcerowsecurity:bool relispopulated:bool relreplident relispartition:bool relacl:text[]
      reloptions:text[] relpartbound`,
    usual: { relowner: OWNER.oid, reltuples: -1, relpersistence: "p", relispopulated: true, relreplident: "d" },
    rows: classRows,
  },
  pg_attribute: {
    oid: 1249,
    columns: `attrelid:oid attname atttypid:oid attstattarget:int4 attlen:int2 attnum:int2 attndims:int4 atttypmod:int4
      attbyval:bool attstorage attcompression attnotnull:bool atthasdef:bool atthasmissing:bool attidentity attgenerated
      attisdropped:bool attislocal:bool attinhcount:int4 attcollation:oid attacl:text[] attoptions:text[]
      attfdwoptions:text[]`,
    usual: { attstattarget: -1, attcompression: "", attidentity: "", attgenerated: "", attislocal: true },
    rows: (listing) => listing.relations.flatMap((relation) => attributeRows(relation, listing)),
  },
  pg_type: {
    oid: 1247,
    columns: `oid:oid typname typnamespace:oid typowner:oid typlen:int2 typbyval:bool typtype:char typcategory:char
      typisdefined:bool typdelim:char typrelid:oid typelem:oid typarray:oid typinput:regproc typoutput:regproc
      typreceive:regproc typsend:regproc
      typstorage typnotnull:bool typbasetype:oid typtypmod:int4 typndims:int4 typcollation:oid typdefaultbin
      typdefault typacl:text[]`,
    usual: { typnamespace: PG_CATALOG.oid, typowner: OWNER.oid, typisdefined: true, typdelim: ",", typtypmod: -1 },
    rows: typeRows,
  },
  pg_enum: { oid: 3501, columns: "oid:oid enumtypid:oid enumsortorder:float4 enumlabel", rows: labelRows },
  // Only the functions that `pg_type` names.
  pg_proc: {
    oid: 1255,
    columns: `oid:oid proname pronamespace:oid proowner:oid prolang:oid prokind prosecdef:bool proisstrict:bool proretset:bool
      provolatile pronargs:int2 prorettype:oid proargtypes:oid[] proallargtypes:oid[] proargmodes:text[]
      proargnames:text[] prosrc proacl:text[]`,
    usual: { pronamespace: PG_CATALOG.oid, proowner: OWNER.oid, prokind: "f", pronargs: null, prorettype: null },
    rows: () => ROUTINES.map(({ oid, name }) => ({ oid, proname: name })),
  },
  pg_range: {
    oid: 3541,
    columns: "rngtypid:oid rngsubtype:oid rngmultitypid:oid rngcollation:oid",
    rows: () =>
      RANGE_NAMES.map((name) => ({
        rngtypid: pgTypeNamed(name).oid,
        rngsubtype: pgTypeNamed(RANGE_ELEMENTS[name]).oid,
      })),
  },
  pg_collation: {
    oid: 3456,
    columns: "oid:oid collname collnamespace:oid collowner:oid collisdeterministic:bool",
    usual: { collnamespace: PG_CATALOG.oid, collowner: OWNER.oid, collisdeterministic: true },
    rows: () => [
      { oid: DEFAULT_COLLATION, collname: "default" },
      { oid: 950, collname: "C" },
    ],
  },
  pg_database: {
    oid: 1262,
    columns: `oid:oid datname datdba:oid encoding:int4 datlocprovider datistemplate:bool datallowconn:bool
      datconnlimit:int4 dattablespace:oid datcollate datctype daticulocale datcollversion datacl:text[]`,
    usual: { oid: DATABASE_OID, datdba: OWNER.oid, encoding: UTF8, datallowconn: true, datconnlimit: -1 },
    rows: ({ database }) => [{ datname: database, datlocprovider: "c", datcollate: "C.UTF-8", datctype: "C.UTF-8" }],
  },
  pg_roles: {
    columns: `rolname rolsuper:bool rolinherit:bool rolcreaterole:bool rolcreatedb:bool rolcanlogin:bool
      rolreplication:bool rolconnlimit:int4 rolpassword rolvaliduntil:timestamptz rolbypassrls:bool rolconfig:text[]
      oid:oid`,
    usual: { rolinherit: true, rolconnlimit: -1 },
    rows: (listing) =>
      rolesOf(listing).map(({ oid, name }) => ({ oid, rolname: name, rolcanlogin: name === listing.session?.user })),
  },
  pg_user: {
    columns: `usename usesysid:oid usecreatedb:bool usesuper:bool userepl:bool usebypassrls:bool passwd
      valuntil:timestamptz useconfig:text[]`,
    rows: (listing) =>
      rolesOf(listing).flatMap(({ oid, name }) =>
        name === listing.session?.user ? { usename: name, usesysid: oid } : [],
      ),
  },
  pg_stat_user_tables: {
    columns: "relid:oid schemaname relname n_live_tup:int8",
    usual: { n_live_tup: null },
    rows: ({ relations }) =>
      relations.flatMap(({ oid, schema, name, kind, table }) =>
        table && kind === "r" ? { relid: oid, schemaname: schema.name, relname: name } : [],
      ),
  },
  pg_tables: {
    columns:
      "schemaname tablename tableowner tablespace hasindexes:bool hasrules:bool hastriggers:bool rowsecurity:bool",
    usual: { tableowner: OWNER.name },
    rows: tableRows,
  },
  pg_views: {
    columns: "schemaname viewname viewowner definition",
    usual: { viewowner: OWNER.name },
    rows: ({ relations }) =>
      relations.flatMap(({ schema, name, kind }) => (kind === "v" ? { schemaname: schema.name, viewname: name } : [])),
  },
  pg_settings: { columns: "name setting", rows: settingRows },
};
