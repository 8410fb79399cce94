// How a table of `pg_catalog` or `information_schema` is declared.

import { type Field, type Type, withNullable } from "../../../plan/types.js";
import { listType } from "../../binder/lists.js";
import { OID, REGPROC } from "../../binder/object-ids.js";
import { withVariant } from "../../binder/text-traits.js";
import { sqlType } from "../../binder/type-names.js";
import { TEXT } from "../../binder/types.js";
import { vectorOf } from "../../binder/vectors.js";
import type { Listed, Listing } from "./listing.js";

export type Cell = string | number | boolean | readonly number[] | null;

export const STANDS_FOR: unique symbol = Symbol("stands for");

/** A column that is left out has its usual value. */
export interface Row {
  readonly [column: string]: Cell | undefined;
  /** The row stands for those of a table whose columns are not known. What it leaves out may then be anything. */
  readonly [STANDS_FOR]?: Listed;
}

export interface Declaration {
  /** PostgreSQL's own, where that is fixed. */
  readonly oid?: number;
  /** Each `name:type` in PostgreSQL's order. Without a type it is text. */
  readonly columns: string;
  /** Other columns are NULL, but for the numbers and booleans of `pg_catalog`, which are 0 and false. */
  readonly usual?: Row;
  /** Unset if Ferry has no such objects. */
  readonly rows?: (listing: Listing) => Row[];
}

export interface SystemRelation extends Declaration {
  readonly schema: string;
  readonly name: string;
}

function typeNamed(name: string): Type {
  if (name === "regproc") return REGPROC;
  if (name.endsWith("vector")) return vectorOf(typeNamed(name.slice(0, -"vector".length)));
  if (name.endsWith("[]")) return listType(typeNamed(name.slice(0, -2)), true);
  const type = name === "char" ? withVariant(TEXT, { kind: '"char"' }) : name === "oid" ? OID : sqlType(name, []);
  return withNullable(type, true);
}

export const fieldsOf = ({ columns }: SystemRelation): Field[] =>
  columns.split(/\s+/).map((column) => {
    const [name = "", type = "text"] = column.split(":");
    return { name, type: typeNamed(type) };
  });

export function cellOf(relation: SystemRelation, row: Row, { name, type }: Field): Cell {
  const given = name in row ? row[name] : relation.usual?.[name];
  if (given !== undefined || relation.schema !== "pg_catalog") return given ?? null;
  return type.kind === "bool" ? false : /^(i|fp)\d+$/.test(type.kind) ? 0 : null;
}
