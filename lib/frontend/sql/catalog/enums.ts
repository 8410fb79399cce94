// The enums that the tables' columns have, as types of the schema `public`.
import { isDeepStrictEqual } from "node:util";
import { PG_TYPES, type PgType } from "../../binder/pg-types.js";
import type { CatalogTable } from "../../binder/tables.js";
import { isSqlTypeName } from "../../binder/type-names.js";
import { checkDescribed } from "./undescribed.js";

export interface ListedEnum {
  readonly type: PgType;
  readonly array: PgType;
  readonly labels: readonly { readonly oid: number; readonly name: string }[];
}

const VALUE_BYTES = 4;

const isBuiltIn = (name: string): boolean => isSqlTypeName(name) || PG_TYPES.some((type) => type.name === name);

/** Leaves out an enum that a cast cannot name: one without a name, or whose name another type has. */
export function listEnums(tables: readonly CatalogTable[], oidFor: (key: string) => number): ListedEnum[] {
  checkDescribed(tables.filter(({ mayHaveEnum }) => mayHaveEnum));
  const byName = new Map<string, readonly string[] | undefined>();
  for (const { enumName: name, enumLabels: labels = [] } of tables.flatMap(({ columns }) => columns)) {
    if (!name || isBuiltIn(name)) continue;
    byName.set(name, !byName.has(name) || isDeepStrictEqual(byName.get(name), labels) ? labels : undefined);
  }
  return [...byName.keys()].sort().flatMap((name) => {
    const labels = byName.get(name)?.map((label) => ({ oid: oidFor(JSON.stringify([name, label])), name: label }));
    const type = { name, oid: oidFor(name), size: VALUE_BYTES };
    return labels
      ? { type, array: { name: `_${name}`, oid: oidFor(`${name}[]`), size: -1, element: type }, labels }
      : [];
  });
}
