// The functions that write text for SQL, and `format`.
import { quoted } from "../../base/error.js";
import type { Expr } from "../../plan/expr.js";
import { toText } from "./casts.js";
import { convert } from "./coercion.js";
import { either, joined, knownText, lengthOf, paddedTo, postgresCall, strictIn } from "./formulas.js";
import { failWhen } from "./guards.js";
import { compare, connect, inList, not, nullTest, oneOf } from "./logic.js";
import { mistake, unsupported } from "./mistakes.js";
import { call, constant, integer, type Operand, text, typed, wrongTypes } from "./operand.js";
import { printed } from "./text.js";
import { isString } from "./text-traits.js";
import { TEXT } from "./types.js";

/** The keywords of PostgreSQL 18 that are not free to be names. */
const KEYWORDS = `all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean
  both case cast char character check coalesce collate collation column concurrently constraint create cross
  current_catalog current_date current_role current_schema current_time current_timestamp current_user dec decimal
  default deferrable desc distinct do else end except exists extract false fetch float for foreign freeze from full
  grant greatest group grouping having ilike in initially inner inout int integer intersect interval into is isnull join
  json json_array json_arrayagg json_exists json_object json_objectagg json_query json_scalar json_serialize json_table
  json_value lateral leading least left like limit localtime localtimestamp merge_action national natural nchar none
  normalize not notnull null nullif numeric offset on only or order out outer overlaps overlay placing position
  precision primary real references returning right row select session_user setof similar smallint some substring
  symmetric system_user table tablesample then time timestamp to trailing treat trim true union unique user using values
  varchar variadic verbose when where window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces
  xmlparse xmlpi xmlroot xmlserialize xmltable`.split(/\s+/);

const doubled = (value: Expr, mark: string): Expr => call("replace", [value, text(mark), text(mark + mark)]);

const PLAIN_NAME = "^[a-z_][a-z0-9_]*$";

/** `quote_ident` of a name that is known. */
export const quotedName = (name: string): string =>
  RegExp(PLAIN_NAME).test(name) && !KEYWORDS.includes(name) ? name : `"${name.replaceAll('"', '""')}"`;

export function quoteIdentifier(name: Expr): Expr {
  const isPlain = postgresCall("regexp_like", [name, text(PLAIN_NAME)]);
  const isFree = connect("and", [isPlain, not(inList(name, KEYWORDS.map(text)))]);
  return either(isFree, name, joined('"', doubled(name, '"'), '"'));
}

export function quoteLiteral(given: Expr): Expr {
  const value = toText(given);
  const opening = either(call("contains", [value, text("\\")]), text("E'"), text("'"));
  return joined(opening, doubled(doubled(value, "\\"), "'"), "'");
}

export const quoteNullable = (value: Expr): Expr => oneOf("coalesce", [quoteLiteral(value), text("NULL")]);

const CONVERSIONS: Readonly<Record<string, (value: Expr) => Expr>> = {
  s: (value) => oneOf("coalesce", [value, text("")]),
  L: quoteNullable,
  I: (value) =>
    failWhen(nullTest(value, true), "format is given NULL for %I", "filter those rows out", quoteIdentifier(value)),
};

const SPECIFIER = /%(?:([1-9]\d*)\$)?(-*)([1-9]\d{0,5}|\*)?(.?)|[^%]+/gsu;

export function format([first, ...operands]: readonly Operand[]): Expr {
  const template = first && typed(first);
  if (!template || !isString(template.type)) throw wrongTypes("format", first ? [first, ...operands] : []);
  const source = knownText(convert(template, TEXT), "format");
  if (source === null) return constant(null, TEXT);
  let place = 0;
  const pieces = [...source.matchAll(SPECIFIER)].map(([all, position, flags, width, letter]): Expr | string => {
    if (letter === undefined || all === "%%") return all.replace("%%", "%");
    if (width === "*") throw unsupported("a width of * in format", "write the width, or use lpad");
    const conversion = CONVERSIONS[letter];
    if (!conversion) throw mistake(`format has no specifier ${quoted(all)}`, "use %s, %I or %L, and %% for a %");
    place = position ? Number(position) : place + 1;
    const operand = operands[place - 1];
    if (!operand) throw mistake(`the format ${quoted(source)} needs argument ${place}`, "give it");
    const value = conversion(printed(operand));
    if (!width) return value;
    const padded = paddedTo(value, Number(width), " ", flags ? "rpad" : "lpad");
    return either(compare("<", lengthOf(value), integer(Number(width))), padded, value);
  });
  return strictIn([template], joined(...pieces));
}
