// The functions by which tools ask about the catalog's objects.
import type { Expr } from "../../../plan/expr.js";
import { type Type, withNullable } from "../../../plan/types.js";
import { toText } from "../../binder/casts.js";
import { either, joined, knownText, strictIn } from "../../binder/formulas.js";
import { choose, compare, oneOf } from "../../binder/logic.js";
import { unsupported } from "../../binder/mistakes.js";
import { OID, oidBehind } from "../../binder/object-ids.js";
import { constant, integer, type Operand, text } from "../../binder/operand.js";
import { quotedName } from "../../binder/quoting.js";
import { applyOverload, type Overload } from "../../binder/signatures.js";
import { BIGINT, BOOLEAN, TEXT } from "../../binder/types.js";
import { constraintText, indexText, type KeyColumn } from "./keys.js";
import type { Key } from "./listing.js";
import { isAmong, lookUp } from "./look-up.js";
import { nameOf, OBJECT_KINDS, oidOf } from "./object-names.js";
import { rolesOf, UTF8 } from "./pg-catalog.js";
import type { Catalog } from "./reads.js";
import { declaredAs, formatType, typesIn } from "./types.js";

type Overloads = (catalog: Catalog) => readonly Overload<Expr>[];
type Objects = readonly { readonly oid: number }[];

const unknown =
  (type: Type, ...signatures: string[]): Overloads =>
  () =>
    signatures.map((signature) => [signature, () => constant(null, type)]);

/** As in PostgreSQL, the text of an object that does not exist is NULL. Ferry has none of these kinds. */
const noText = (...signatures: string[]): Overloads => unknown(TEXT, ...signatures);

/** NULL for an OID that is in neither list. */
const verdict = (oid: Expr, yes: Objects, no: Objects = []): Expr =>
  choose([
    { when: isAmong(oid, yes), result: constant(true, BOOLEAN) },
    { when: isAmong(oid, no), result: constant(false, BOOLEAN) },
  ]);

/** For a function that takes an object by its OID or by its name. */
const ofObject =
  (kind: keyof typeof OBJECT_KINDS, rest: string, make: (catalog: Catalog, ...args: Expr[]) => Expr): Overloads =>
  (catalog) =>
    ["text", "bigint"].map((first) => [
      `${first} ${rest}`,
      (object, ...others) => make(catalog, oidOf(OBJECT_KINDS[kind], object, catalog), ...others),
    ]);

/** Whatever is listed may be read. Only a write itself can tell whether it is allowed. */
function holding(privilege: Expr, reading: string, oid: Expr, objects: Objects): Expr {
  if ((knownText(privilege, "privilege")?.trim().toUpperCase() ?? reading) === reading)
    return strictIn([privilege], verdict(oid, objects));
  throw unsupported(
    `a test for a privilege other than ${reading}`,
    "try the statement, which says if it is not granted",
  );
}

/** A test of a privilege may name the caller first. */
const mayNameCaller =
  (overloads: Overloads): Overloads =>
  (catalog) =>
    overloads(catalog).flatMap(([types, make]): Overload<Expr>[] => {
      const withCaller = (user: Expr, ...args: Expr[]): Expr => {
        if (user.kind === "literal" && user.value === catalog.listing.session?.user) return make(...args);
        throw unsupported("a test for another caller's privilege", "ask as that caller");
      };
      return [
        [types, make],
        [`text ${types}`, withCaller],
      ];
    });

const mayReadTable = mayNameCaller(
  ofObject("regclass", "text", (catalog, oid, privilege) =>
    holding(privilege, "SELECT", oid, catalog.relationsFor(oid)),
  ),
);

const finding =
  (kind: keyof typeof OBJECT_KINDS): Overloads =>
  (catalog) => [
    ["text", (name) => nameOf(OBJECT_KINDS[kind], oidOf(OBJECT_KINDS[kind], name, catalog, true), catalog)],
  ];

function prettySize(bytes: Expr): Expr {
  if (bytes.kind === "literal" && bytes.value === null) return constant(null, TEXT);
  throw unsupported("pg_size_pretty of a number", "divide it by 1024.0, and round it");
}

function keyText(
  catalog: Catalog,
  field: "constraintOid" | "indexOid",
  oid: Expr,
  print: (columns: readonly KeyColumn[], key: Key) => string,
): Expr {
  const keys = catalog.keysFor(oid, field);
  return lookUp(
    oid,
    keys.map((key) => [key[field], print(key.columns() ?? [], key)]),
  );
}

/** The whole definition at position 0, and else that column's name. */
function indexPart(catalog: Catalog, args: readonly Expr[]): Expr {
  const [oid, position, isPretty] = args as [Expr, Expr, Expr];
  const whole = (isShort: boolean): Expr =>
    keyText(catalog, "indexOid", oid, (columns, key) => indexText(columns, key, isShort));
  const nameAt = (i: number): Expr =>
    keyText(catalog, "indexOid", oid, (columns) => (columns[i] ? quotedName(columns[i].name) : ""));
  const most = catalog.keysFor(oid, "indexOid").reduce((count, key) => Math.max(count, key.columns()?.length ?? 0), 0);
  const parts = [either(isPretty, whole(true), whole(false)), ...Array.from({ length: most }, (_, i) => nameAt(i))];
  const branches = parts.map((result, i) => ({ when: compare("=", position, integer(i)), result }));
  return strictIn(args, choose(branches, nameAt(most)));
}

const FUNCTIONS: Readonly<Record<string, Overloads>> = {
  format_type: ({ listing }) => [["bigint int", (oid, modifier) => formatType(oid, modifier, listing)]],
  to_regclass: finding("regclass"),
  to_regtype: finding("regtype"),
  to_regnamespace: finding("regnamespace"),
  pg_table_is_visible: (catalog) => {
    const those = (oid: Expr, wanted: boolean): Objects =>
      catalog.relationsFor(oid).filter((relation) => catalog.isShown(relation) === wanted);
    return [["bigint", (oid) => verdict(oid, those(oid, true), those(oid, false))]];
  },
  pg_type_is_visible: ({ listing }) => [["bigint", (oid) => verdict(oid, typesIn(listing))]],
  pg_function_is_visible: unknown(BOOLEAN, "bigint"),
  pg_relation_is_publishable: (catalog) => [["bigint", (oid) => verdict(oid, [], catalog.relationsFor(oid))]],
  has_table_privilege: mayReadTable,
  has_any_column_privilege: mayReadTable,
  has_schema_privilege: mayNameCaller(
    ofObject("regnamespace", "text", ({ listing }, oid, privilege) =>
      holding(privilege, "USAGE", oid, listing.schemas),
    ),
  ),
  pg_typeof: (catalog) => [
    [
      "any",
      ({ type }) => nameOf(OBJECT_KINDS.regtype, integer(declaredAs(type, catalog.listing).type.oid, OID), catalog),
    ],
  ],
  pg_get_userbyid: ({ listing }) => {
    const names = rolesOf(listing).map(({ oid, name }) => [oid, name] as const);
    return [["bigint", (oid) => oneOf("coalesce", [lookUp(oid, names), joined("unknown (OID=", toText(oid), ")")])]];
  },
  pg_encoding_to_char: () => [
    ["int", (id) => strictIn([id], oneOf("coalesce", [lookUp(id, [[UTF8, "UTF8"]]), text("")]))],
  ],
  pg_my_temp_schema: () => [["", () => integer(0, OID)]],
  // A source gives only estimates of sizes.
  ...Object.fromEntries(
    ["pg_table_size", "pg_relation_size", "pg_total_relation_size"].map((name) => [
      name,
      ofObject("regclass", "", () => constant(null, withNullable(BIGINT, true))),
    ]),
  ),
  pg_size_pretty: () => [["bigint", prettySize]],
  obj_description: noText("bigint", "bigint text"),
  shobj_description: noText("bigint text"),
  col_description: noText("bigint int"),
  pg_get_expr: noText("text bigint", "text bigint boolean"),
  pg_get_constraintdef: (catalog) =>
    ["bigint", "bigint boolean"].map((types) => [
      types,
      (oid) => keyText(catalog, "constraintOid", oid, constraintText),
    ]),
  pg_get_indexdef: (catalog) => [
    ["bigint", (oid) => keyText(catalog, "indexOid", oid, indexText)],
    ["bigint int boolean", (...args) => indexPart(catalog, args)],
  ],
  pg_get_triggerdef: noText("bigint", "bigint boolean"),
  pg_get_viewdef: noText("bigint", "bigint boolean"),
  pg_get_partkeydef: noText("bigint"),
  pg_get_statisticsobjdef_columns: noText("bigint"),
  pg_get_function_result: noText("bigint"),
  pg_get_function_arguments: noText("bigint"),
  pg_get_serial_sequence: noText("text text"),
};

export const isCatalogFunction = (name: string): boolean => Object.hasOwn(FUNCTIONS, name);

export const callCatalogFunction = (name: string, args: readonly Operand[], catalog: Catalog): Expr =>
  applyOverload(
    name,
    (FUNCTIONS[name] as Overloads)(catalog),
    args.map((arg) => oidBehind(arg) ?? arg),
  );
