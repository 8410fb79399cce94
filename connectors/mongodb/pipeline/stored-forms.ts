// Which stored values fit each type, and how they become the pipeline's.
import { isInteger, isText, opaqueName, type Type, type TypeOf } from "../../../lib/connector/index.js";
import { type BsonType, NULL_TYPES, NUMBER_TYPES } from "../bson-types.js";
import type { Layout, MongoColumn } from "../schema/table.js";
import {
  all,
  any,
  binary,
  type Code,
  decimal,
  eq,
  fieldOf,
  hasType,
  long,
  not,
  type Stage,
  Variables,
  when,
  within,
} from "./code.js";
import { hasWholeDigits, isMoment, isWithinLimits, limitsOf, NANOS_PER_MILLI, unitOf } from "./ranges.js";

export interface StoredForm {
  /** The types that a value may be stored as. */
  readonly types: readonly BsonType[];
  /** What else it must meet. */
  readonly holds?: (value: string) => Code;
  readonly convert?: (value: string) => Code;
}

/** The least and the greatest. Bytes are ordered by length and subtype first. */
export const UUIDS = [0x00, 0xff].map((byte) => binary(new Uint8Array(16).fill(byte), "04")) as [Stage, Stage];

export const isAbsent = (value: Code): Code => hasType(value, "missing", ...NULL_TYPES);

/** A double stands for its decimal form of 15 digits, if that gives the same double again. */
const decimalForm = (type: TypeOf<"decimal">): StoredForm => ({
  types: NUMBER_TYPES,
  holds: (value) =>
    all(
      hasWholeDigits(value, type),
      eq({ $mod: [{ $toDecimal: value }, decimal(1n, type.scale)] }, 0),
      any(not(hasType(value, "double")), eq({ $toDouble: { $toDecimal: value } }, value)),
    ),
  convert: (value) => ({ $toDecimal: value }),
});

const DOUBLE_FORM: StoredForm = {
  types: NUMBER_TYPES,
  holds(value) {
    const converted = { $convert: { input: value, to: "double", onError: null } };
    return any(eq(converted, value), all(hasType(value, "decimal"), eq({ $toDecimal: converted }, value)));
  },
  convert: (value) => ({ $toDouble: value }),
};

/** A stored date counts milliseconds. */
function momentForm(type: Type): StoredForm {
  const unit = unitOf(type);
  const millis = (value: string): Code => ({ $toLong: value });
  if (unit <= NANOS_PER_MILLI) {
    const ticks = NANOS_PER_MILLI / unit;
    const [least, most] = limitsOf(type);
    return {
      types: ["date"],
      holds: (value) => within(millis(value), long(least / ticks), long(most / ticks)),
      convert: (value) => ({ $multiply: [millis(value), long(ticks)] }),
    };
  }
  const step = unit / NANOS_PER_MILLI;
  const count = (value: string): Code => ({ $divide: [{ $toDecimal: millis(value) }, long(step)] });
  return {
    types: ["date"],
    holds: (value) => all(eq({ $mod: [millis(value), long(step)] }, 0), isWithinLimits(count(value), type)),
    convert: (value) => ({ $toLong: count(value) }),
  };
}

function textForm(type: Type, { isObjectId }: Layout): StoredForm {
  const text = (value: string): Code => (isObjectId ? { $toString: value } : value);
  return {
    types: [isObjectId ? "objectId" : "string"],
    ...("length" in type && { holds: (value) => ({ $lte: [{ $strLenCP: text(value) }, type.length] }) }),
    convert: text,
  };
}

const hasOnlyFields = (document: string, names: readonly string[]): Code => ({
  $setIsSubset: [{ $map: { input: { $objectToArray: document }, in: "$$this.k" } }, { $literal: names }],
});

/** Undefined for JSON, which any value fits. That of a struct or a list leaves out its parts. */
export function storedForm(type: Type, layout: Layout): StoredForm | undefined {
  const opaque = opaqueName(type);
  if (layout.onlyNulls) return { types: [] };
  if (opaque === "json") return undefined;
  if (opaque) return { types: ["int", "long", "decimal"], convert: (value) => ({ $toDecimal: value }) };
  if (isText(type)) return textForm(type, layout);
  if (isMoment(type)) return momentForm(type);
  if (isInteger(type)) {
    return {
      types: NUMBER_TYPES,
      holds: (value) => all(isWithinLimits(value, type), eq({ $mod: [value, 1] }, 0)),
      convert: (value) => ({ $toLong: value }),
    };
  }
  switch (type.kind) {
    case "decimal":
      return decimalForm(type);
    case "fp64":
      return DOUBLE_FORM;
    case "bool":
      return { types: ["bool"] };
    case "binary":
      return { types: ["binData"] };
    case "uuid":
      return { types: ["binData"], holds: (value) => within(value, ...UUIDS) };
    case "struct":
      return {
        types: ["object"],
        holds: (value) => hasOnlyFields(value, layout.fields?.map(({ name }) => name) ?? []),
      };
    default:
      return { types: type.kind === "list" ? ["array"] : [] };
  }
}

/** The types of which every value fits, where only some of another type's do. */
const ALWAYS_FITTING: Partial<Record<Type["kind"], readonly BsonType[]>> = {
  i32: ["int"],
  i64: ["int", "long"],
  fp64: ["int", "double"],
};

/** The types that a value may be stored as, and yet not fit. */
export function unprovenTypes(type: Type, layout: Layout): BsonType[] {
  const form = storedForm(type, layout);
  // Milliseconds and microseconds hold every date of the next 290,000 years.
  const holdsAnyDate = isMoment(type) && unitOf(type) <= NANOS_PER_MILLI && unitOf(type) >= 1000n;
  if (form?.holds === undefined || holdsAnyDate) return [];
  return form.types.filter((stored) => !ALWAYS_FITTING[type.kind]?.includes(stored));
}

export const fits = (value: string, { types, holds }: StoredForm): Code =>
  holds ? all(hasType(value, ...types), holds(value)) : hasType(value, ...types);

function fitsThroughout(v: Variables, stored: Code, type: Type, layout: Layout): Code {
  const form = storedForm(type, layout);
  if (form === undefined) return true;
  const parts = (value: string): Code[] => {
    if (type.kind === "list")
      return [
        { $allElementsTrue: [v.map(value, (item) => fitsThroughout(v, item, type.element, layout.element ?? {}))] },
      ];
    const types = type.kind === "struct" ? type.fields : [];
    return (layout.fields ?? []).map((field, i) =>
      fitsThroughout(v, fieldOf(value, field.name), types[i] as Type, field.layout),
    );
  };
  return v.once([stored], (value) => when(fits(value, form), all(...parts(value)), isAbsent(value)));
}

/** A stage that passes the documents which do not fit these columns, or have others. */
export function misfitsOf(columns: readonly MongoColumn[]): Stage {
  const fields = columns.map(({ type, exactType }) => (exactType ?? type) as Type);
  const row: Type = { kind: "struct", fields, nullable: false };
  return { $match: { $expr: not(fitsThroughout(new Variables(), "$$ROOT", row, { fields: columns })) } };
}
