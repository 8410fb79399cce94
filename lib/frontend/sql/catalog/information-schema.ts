// The views of `information_schema`, with the columns of PostgreSQL 15.
import type { PgType } from "../../binder/pg-types.js";
import { keyRows } from "./keys.js";
import { type Key, type Listed, type Listing, OWNER, PG_CATALOG, PUBLIC } from "./listing.js";
import { type Declaration, type Row, STANDS_FOR } from "./relation.js";
import { declaredAs, isBuiltIn, MODIFIER_OFFSET, PRECISION_UNIT, sqlNameOf } from "./types.js";

const BITS: Readonly<Record<string, number>> = { int2: 16, int4: 32, int8: 64, float4: 24, float8: 53 };
const MAX_TEXT_BYTES = 2 ** 30;
const MAX_CHARACTER_BYTES = 4;

/** The columns that tell a type's length or digits. */
function limitsOf({ name }: PgType, modifier: number): Row {
  const size = modifier < 0 ? null : modifier - MODIFIER_OFFSET;
  if (/^(text|varchar|bpchar)$/.test(name))
    return {
      character_maximum_length: size,
      character_octet_length: size ? size * MAX_CHARACTER_BYTES : MAX_TEXT_BYTES,
    };
  if (name === "numeric") {
    const [precision, scale] = size === null ? [] : [Math.floor(size / PRECISION_UNIT), size % PRECISION_UNIT];
    return { numeric_precision: precision, numeric_precision_radix: 10, numeric_scale: scale };
  }
  if (name in BITS)
    return { numeric_precision: BITS[name], numeric_precision_radix: 2, numeric_scale: /^int/.test(name) ? 0 : null };
  return { datetime_precision: name === "date" ? 0 : /^(time|interval)/.test(name) ? 6 : null };
}

const placeOf = ({ schema, name }: Listed, database: string): Row => ({
  table_catalog: database,
  table_schema: schema.name,
  table_name: name,
});

const yesOrNo = (value: boolean | undefined): string => (value ? "YES" : "NO");

const withoutIndexes = ({ relations }: Listing): Listed[] => relations.filter(({ kind }) => kind !== "i");

const constraintOf = ({ name, of }: Key, { database }: Listing): Row => ({
  constraint_catalog: database,
  constraint_schema: of.schema.name,
  constraint_name: name,
  ...placeOf(of, database),
});

const keyColumnRows = keyRows(constraintOf, (columns) =>
  columns.map(({ name }, i) => ({ column_name: name, ordinal_position: i + 1 })),
);

function columnRows(relation: Listed, listing: Listing): Row[] {
  const { database } = listing;
  const place = placeOf(relation, database);
  const rows = relation.columns()?.map(({ name, type: own }, i) => {
    const { type, modifier } = declaredAs(own, listing);
    return {
      ...place,
      column_name: name,
      ordinal_position: i + 1,
      is_nullable: yesOrNo(own.nullable),
      data_type: type.element ? "ARRAY" : isBuiltIn(type) ? sqlNameOf(type) : "USER-DEFINED",
      ...(isBuiltIn(type) && limitsOf(type, modifier)),
      udt_catalog: database,
      udt_schema: (isBuiltIn(type) ? PG_CATALOG : PUBLIC).name,
      udt_name: type.name,
      dtd_identifier: String(i + 1),
      is_updatable: yesOrNo(relation.table?.writable),
    };
  });
  return rows ?? [{ ...place, [STANDS_FOR]: relation }];
}

const TABLE = "table_catalog table_schema table_name";
const CONSTRAINT = "constraint_catalog constraint_schema constraint_name";

export const INFORMATION_SCHEMA: Readonly<Record<string, Declaration>> = {
  schemata: {
    columns: `catalog_name schema_name schema_owner default_character_set_catalog default_character_set_schema
      default_character_set_name sql_path`,
    usual: { schema_owner: OWNER.name },
    rows: ({ schemas, database }) => schemas.map(({ name }) => ({ catalog_name: database, schema_name: name })),
  },
  // `is_insertable_into` stays NULL, since only a table's description tells.
  tables: {
    columns: `${TABLE} table_type self_referencing_column_name reference_generation user_defined_type_catalog
      user_defined_type_schema user_defined_type_name is_insertable_into is_typed commit_action`,
    usual: { is_typed: "NO" },
    rows: (listing) =>
      withoutIndexes(listing).map((one) => ({
        ...placeOf(one, listing.database),
        table_type: one.kind === "v" ? "VIEW" : "BASE TABLE",
      })),
  },
  columns: {
    columns: `${TABLE} column_name ordinal_position:int4 column_default is_nullable data_type
      character_maximum_length:int4 character_octet_length:int4 numeric_precision:int4 numeric_precision_radix:int4
      numeric_scale:int4 datetime_precision:int4 interval_type interval_precision:int4 character_set_catalog
      character_set_schema character_set_name collation_catalog collation_schema collation_name domain_catalog
      domain_schema domain_name udt_catalog udt_schema udt_name scope_catalog scope_schema scope_name
      maximum_cardinality:int4 dtd_identifier is_self_referencing is_identity identity_generation identity_start
      identity_increment identity_maximum identity_minimum identity_cycle is_generated generation_expression
      is_updatable`,
    usual: {
      is_self_referencing: "NO",
      is_identity: "NO",
      identity_cycle: "NO",
      is_generated: "NEVER",
    },
    rows: (listing) => withoutIndexes(listing).flatMap((one) => columnRows(one, listing)),
  },
  views: {
    columns: `${TABLE} view_definition check_option is_updatable is_insertable_into`,
    usual: { check_option: "NONE", is_updatable: "NO", is_insertable_into: "NO" },
    rows: ({ relations, database }) =>
      relations.filter(({ kind }) => kind === "v").map((one) => placeOf(one, database)),
  },
  table_constraints: {
    columns: `${CONSTRAINT} ${TABLE} constraint_type is_deferrable initially_deferred enforced nulls_distinct`,
    usual: { constraint_type: "PRIMARY KEY", is_deferrable: "NO", initially_deferred: "NO", enforced: "YES" },
    rows: (listing) => listing.keys.map((key) => constraintOf(key, listing)),
  },
  key_column_usage: {
    columns: `${CONSTRAINT} ${TABLE} column_name ordinal_position:int4 position_in_unique_constraint:int4`,
    rows: keyColumnRows,
  },
  constraint_column_usage: { columns: `${TABLE} column_name ${CONSTRAINT}`, rows: keyColumnRows },
  routines: {
    columns:
      "specific_catalog specific_schema specific_name routine_catalog routine_schema routine_name routine_type data_type",
  },
  referential_constraints: {
    columns: `${CONSTRAINT} unique_constraint_catalog unique_constraint_schema unique_constraint_name match_option
      update_rule delete_rule`,
  },
};
