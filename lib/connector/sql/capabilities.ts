// Derives an engine's advertised capabilities from the same tables that its SQL is rendered from.

import {
  type Dialect,
  type Entry,
  entry,
  makeDialect,
  type Section,
  UNRESTRICTED,
} from "../../capabilities/dialect.js";
import { CHOICE_VALUES, conversionName, kindName } from "../../capabilities/vocabulary.js";
import { functionKey } from "../../functions/definition.js";
import { builtInRegistry } from "../../functions/registry.js";
import { isComparable, opaqueName } from "../../plan/opaque.js";
import { JOIN_TYPES, RECURSIVE_TYPE_URL, REPEAT_TYPE_URL, UNNEST_TYPE_URL, WORKING_TYPE_URL } from "../../plan/rel.js";
import { MAX_DECIMAL_PRECISION, type Type } from "../../plan/types.js";
import { isAbout } from "../../planner/support/restrictions.js";
import { has, type SqlFlavor } from "./flavor.js";
import type { FunctionRow } from "./function-row.js";
import type { FunctionTable } from "./render-call.js";

type Entries = (readonly [string, Entry])[];

const PLAIN_KINDS = [
  "bool",
  "i8",
  "i16",
  "i32",
  "i64",
  "fp32",
  "fp64",
  "string",
  "binary",
  "date",
  "interval_year",
  "uuid",
] as const;
const SIZED_KINDS = ["fixed_char", "varchar", "fixed_binary"] as const;
const TIMED_KINDS = ["time", "timestamp", "timestamp_tz", "interval_day", "interval_compound"] as const;
const MAX_TIME_PRECISION = 12;

/** A struct, a list and a map of `item`, leaving out those that the engine cannot store. */
function nestedTypes(sql: SqlFlavor, item: Type = { kind: "i32", nullable: true }): Type[] {
  const samples: Type[] = [
    { kind: "struct", fields: [item], nullable: true },
    { kind: "list", element: item, nullable: true },
    { kind: "map", key: item, value: item, nullable: true },
  ];
  return samples.filter((type) => sql.storageType(type) !== undefined);
}

function typeEntries(sql: SqlFlavor): Entries {
  const nullable = true;
  const holds = (type: Type): boolean => sql.storageType(type) !== undefined;
  const samples: Type[] = [
    ...PLAIN_KINDS.map((kind) => ({ kind, nullable })),
    ...SIZED_KINDS.map((kind) => ({ kind, length: 1, nullable })),
  ];
  const nested = nestedTypes(sql).map((type): Entries[number] => {
    const nests = nestedTypes(sql, type).some(({ kind }) => kind === type.kind);
    return [kindName(type.kind), nests ? UNRESTRICTED : entry({ choices: { inner_types: ["SCALAR"] } })];
  });
  const finest = (most: number, at: (precision: number) => Type): Entries => {
    let precision = most;
    while (precision >= 0 && !holds(at(precision))) precision--;
    const { kind } = at(0);
    // Ferry's columns hold an interval in microseconds, whatever its type.
    const choices: Entry["choices"] = kind.startsWith("interval") && precision > 6 ? { ticks: ["MICROSECOND"] } : {};
    return precision < 0 ? [] : [[kindName(kind), entry({ limits: { max_precision: precision }, choices })]];
  };
  return [
    ...samples.filter(holds).map(({ kind }) => [kindName(kind), UNRESTRICTED] as const),
    ...nested,
    ...finest(MAX_DECIMAL_PRECISION, (precision) => ({ kind: "decimal", precision, scale: 0, nullable })),
    ...TIMED_KINDS.flatMap((kind) => finest(MAX_TIME_PRECISION, (precision) => ({ kind, precision, nullable }))),
  ];
}

function userTypeEntry(sql: SqlFlavor, type: Type): Entry {
  const name = opaqueName(type);
  if (name === undefined) return UNRESTRICTED;
  return entry({ choices: { comparisons: (isComparable(name) && sql.comparisons?.(name)) || [] } });
}

const userTypeEntries = (sql: SqlFlavor, types: readonly Type[]): Entries =>
  types.flatMap((type) =>
    type.alias && sql.storageType(type)
      ? [[functionKey(type.alias.extension, type.alias.name), userTypeEntry(sql, type)] as const]
      : [],
  );

const plain = (names: string): Entries => names.split(" ").map((name) => [name, UNRESTRICTED]);

const withAll = (name: string, list: string, more: Entry["choices"] = {}): Entries[number] => [
  name,
  entry({ choices: { [list]: CHOICE_VALUES[list] ?? [], ...more } }),
];

const listing = (name: string, list: string, values: readonly string[]): Entries[number] =>
  withAll(name, list, { [list]: values });

/** The entry for those of Ferry's own relations that an engine has, if it has any. */
function own(name: string, ...typeUrls: (string | undefined)[]): Entries {
  const present = typeUrls.filter((url) => url !== undefined);
  return present.length > 0 ? [listing(name, "message_types", present)] : [];
}

function relationEntries(sql: SqlFlavor): Entries {
  const reads = {
    read_types: [
      "NAMED_TABLE",
      "VIRTUAL_TABLE",
      ...(has(sql, "files") ? ["LOCAL_FILES"] : []),
      ...(sql.readsIceberg ? ["ICEBERG_TABLE"] : []),
    ],
    ...(has(sql, "inputs") ? {} : { tables: ["SERVED"] }),
    ...(sql.textRows?.inputs && { small_inputs: [String(sql.textRows.inputs.bytes)] }),
  };
  const lateralTypes = JOIN_TYPES.filter((type) => type === "INNER" || type.startsWith("LEFT"));
  return [
    ["READ", entry({ choices: reads })],
    ...plain("FILTER PROJECT SORT FETCH AGGREGATE CROSS"),
    ...(has(sql, "temporary tables") ? plain("REFERENCE") : []),
    ...plain("CONSISTENT_PARTITION_WINDOW"),
    ...["JOIN", "HASH_JOIN", "MERGE_JOIN", "NESTED_LOOP_JOIN"].map((name) => withAll(name, "join_types")),
    ...(has(sql, "lateral joins") ? [listing("LATERAL_JOIN", "join_types", lateralTypes)] : []),
    withAll("SET", "operations"),
    withAll("EXPAND", "field_types"),
    listing("EXCHANGE", "kinds", ["SCATTER_BY_FIELDS", "SINGLE_TARGET", "ROUND_ROBIN", "BROADCAST"]),
    ...own("EXTENSION_SINGLE", sql.unnest && UNNEST_TYPE_URL, sql.repeat && REPEAT_TYPE_URL),
    ...own("EXTENSION_MULTI", sql.recursiveColumn && RECURSIVE_TYPE_URL),
    ...own("EXTENSION_LEAF", sql.recursiveColumn && WORKING_TYPE_URL),
  ];
}

const CHANGES: Entries = [
  listing("WRITE", "write_types", ["NAMED_TABLE"]),
  listing("DDL", "write_types", ["NAMED_OBJECT"]),
  ...plain("UPDATE"),
];

function expressionEntries(sql: SqlFlavor): Entries {
  const pairs = sql.casts.flatMap((row) => row.from.flatMap((from) => row.to.map((to) => conversionName(from, to))));
  const nested = nestedTypes(sql).map(({ kind }) => kind);
  const conversions = [...new Set([...pairs, ...nested.map((kind) => conversionName(kind, kind))])];
  return [
    ...plain("LITERAL SELECTION"),
    ["SCALAR_FUNCTION", sql.lambda ? UNRESTRICTED : entry({ choices: { lambdas: ["INVOCATION"] } })],
    ...plain("WINDOW_FUNCTION IF_THEN SWITCH SINGULAR_OR_LIST MULTI_OR_LIST"),
    withAll("CAST", "failure_options", { conversions }),
    withAll("SUBQUERY", "subquery_types"),
    ...(nested.length > 0 ? [listing("NESTED", "nested_types", nested.map(kindName))] : []),
    // These two become literals as a plan is read.
    ...plain("DYNAMIC_PARAMETER"),
    withAll("EXECUTION_CONTEXT_VARIABLE", "variable_types"),
  ];
}

function functionEntry(row: FunctionRow): Entry {
  const { options = {}, enums = [], literalArguments = [], literalForms = {}, requires = [] } = row;
  const positions = new Set([...literalArguments, ...Object.keys(literalForms).map(Number)]);
  return entry({
    choices: {
      options: Object.entries(options).flatMap(([name, values]) => values.map((value) => `${name}=${value}`)),
      ...Object.fromEntries(enums.map((values, i) => [`enum_${i}`, values])),
    },
    requires: [
      ...[...positions].map((i) => ["literal", i, literalForms[i]].filter((part) => part !== undefined).join(":")),
      ...requires,
    ],
  });
}

const restricted = ({ restrictions = [] }: SqlFlavor, entries: Entries): Entries =>
  entries.map(([name, own]) => [name, { ...own, requires: restrictions.filter((one) => isAbout(one, name)) }]);

/** The dialect that the engine advertises. `types` are the known user-defined types. */
export function advertise(
  sql: SqlFlavor,
  functions: FunctionTable,
  { writable = false, types = builtInRegistry.types } = {},
): Dialect {
  const entries = (section: Section): Entries => {
    if (section === "types") return [...typeEntries(sql), ...userTypeEntries(sql, types)];
    if (section === "relations") return restricted(sql, [...relationEntries(sql), ...(writable ? CHANGES : [])]);
    if (section === "expressions") return restricted(sql, expressionEntries(sql));
    return [...functions]
      .filter(([, { definition }]) => section.startsWith(definition.kind))
      .map(([key, { row }]) => [key, functionEntry(row)]);
  };
  return makeDialect(`ferry-${sql.name}`, entries);
}
