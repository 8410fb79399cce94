// The catalog's own tables, by name.
import { ABSENT_OBJECTS } from "./absent-objects.js";
import { INFORMATION_SCHEMA } from "./information-schema.js";
import { KEY_TABLES } from "./keys.js";
import { PG_CATALOG_TABLES } from "./pg-catalog.js";
import type { Declaration, SystemRelation } from "./relation.js";

const within = (schema: string, declarations: Readonly<Record<string, Declaration>>): SystemRelation[] =>
  Object.entries(declarations).map(([name, declaration]) => ({ ...declaration, schema, name }));

export const SYSTEM_RELATIONS: readonly SystemRelation[] = [
  ...within("pg_catalog", { ...PG_CATALOG_TABLES, ...KEY_TABLES, ...ABSENT_OBJECTS }),
  ...within("information_schema", INFORMATION_SCHEMA),
];

/** A database's name before the schema is ignored, since there is only one. */
export function systemRelation(parts: readonly string[]): SystemRelation | undefined {
  const [name, schema = "pg_catalog"] = parts.toReversed();
  return SYSTEM_RELATIONS.find((relation) => relation.name === name && relation.schema === schema);
}
