// The type that each shape of values is served as.
import {
  decimalType,
  holdsOpaque,
  MAX_DECIMAL_PRECISION,
  NARROW,
  opaqueName,
  opaqueType,
  type SimpleKind,
  simpleType,
  type Type,
} from "../../../lib/connector/index.js";
import { type BsonType, NULL_TYPES, NUMBER_TYPES } from "../bson-types.js";
import { MAX_DEPTH, type Shape } from "./shape.js";
import type { Layout, MongoColumn } from "./table.js";

interface Served {
  readonly type: Type;
  readonly layout: Layout;
}

/** A decimal has room for numbers this many digits longer than any that was seen. */
const SPARE_DIGITS = 4;

const plain = (type: Type): Served => ({ type, layout: {} });
const simple = (kind: SimpleKind): Served => plain(simpleType(kind, true));
const JSON_VALUE = plain(opaqueType("json", true));

function typesOf({ declared, allowed, seen }: Shape): readonly BsonType[] {
  if (typeof declared === "string") return [declared];
  const types = (allowed ?? [...seen]).filter((type) => !NULL_TYPES.includes(type));
  // No one type holds both, so the documents tell which of a validator's numbers are in use.
  if (!types.includes("double") || !types.includes("decimal")) return types;
  const used = types.filter((type) => seen.has(type) || !NUMBER_TYPES.includes(type));
  return used.length > 0 ? used : ["double"];
}

function numberOf(shape: Shape, types: readonly BsonType[]): Served {
  const { whole, scale } = shape;
  if (types.includes("double"))
    return types.includes("decimal") || shape.hasLongBeyondDoubles ? JSON_VALUE : simple("fp64");
  // Drivers store a small integer as an int and a large one as a long, so only a validator rules longs out.
  const isInt = shape.allowed?.every((type) => type === "int" || NULL_TYPES.includes(type));
  if (!types.includes("decimal")) return simple(isInt ? "i32" : "i64");
  if (whole + scale > MAX_DECIMAL_PRECISION) return plain(opaqueType("numeric", true));
  return plain(decimalType(whole + scale + SPARE_DIGITS <= NARROW ? NARROW : MAX_DECIMAL_PRECISION, scale, true));
}

function structOf(shape: Shape): Served {
  if (shape.fields.size === 0 || shape.hasTooManyFields) return JSON_VALUE;
  const fields = [...shape.fields].map(([name, field]) => ({ name, ...servedAs(field) }));
  return {
    type: { kind: "struct", nullable: true, fields: fields.map(({ type }) => type), names: [...shape.fields.keys()] },
    layout: { fields: fields.map(({ name, layout }) => ({ name, layout })) },
  };
}

function servedAs(shape: Shape): Served {
  if (typeof shape.declared === "object") return plain(shape.declared);
  const types = typesOf(shape);
  if (types.length === 0) return { ...simple("string"), layout: { onlyNulls: true } };
  if (types.every((type) => NUMBER_TYPES.includes(type))) return numberOf(shape, types);
  switch (types.length === 1 ? types[0] : undefined) {
    case "string":
      return simple("string");
    case "objectId":
      return { ...simple("string"), layout: { isObjectId: true } };
    case "bool":
      return simple("bool");
    case "date":
      return plain({ kind: "timestamp_tz", precision: 3, nullable: true });
    case "binData":
      return simple(shape.seen.has("binData") && !shape.hasBytesBesideUuids ? "uuid" : "binary");
    case "object":
      return structOf(shape);
    case "array": {
      if (shape.depth >= MAX_DEPTH) return JSON_VALUE;
      const { type: element, layout } = servedAs(shape.element);
      return { type: { kind: "list", element, nullable: true }, layout: { element: layout } };
    }
    default:
      return JSON_VALUE;
  }
}

export function columnsOf(root: Shape): MongoColumn[] {
  const columns = [...root.fields].map(([name, shape]): MongoColumn => {
    const { type, layout } = servedAs(shape);
    return {
      name,
      nativeType: typesOf(shape).join(" or ") || "null",
      ...(holdsOpaque(type) ? { type: undefined, exactType: type } : { type }),
      // A plan that was made before the field got a value of another type still runs, until it meets that value.
      ...(opaqueName(type) && { behavesAs: "variant" }),
      ...(layout.onlyNulls && { onlyNulls: true }),
      layout,
    };
  });
  return columns.sort((a, b) => Number(b.name === "_id") - Number(a.name === "_id"));
}
