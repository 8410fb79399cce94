import type { Value } from "../../arrow/values.js";
import { printable } from "../../base/display.js";
import type { Type } from "../../plan/types.js";
import { uniqueNames } from "../unique-names.js";

export type Spell = (value: Value) => string;

/** How a table or CSV spells a value that is not NULL. Nested values are JSON. */
export function textSpeller(type: Type): Spell {
  switch (type.kind) {
    case "fp32":
      return (value) => floatText(shortestSingle(Number(value)));
    case "fp64":
      return (value) => floatText(Number(value));
    case "binary":
    case "fixed_binary":
      return (value) => `0x${Buffer.from(value as Uint8Array).toString("hex")}`;
    case "timestamp_tz":
      return (value) => `${value}Z`;
    case "struct":
    case "list":
    case "map":
      return jsonSpeller(type);
    default:
      return String;
  }
}

export function jsonSpeller(type: Type): Spell {
  const spell = presentJsonSpeller(type);
  return (value) => (value === null ? "null" : spell(value));
}

/** An object with a key for every name, repeated or not. */
export function objectSpeller(names: readonly string[], types: readonly Type[]): Spell {
  const keys = uniqueNames(names).map(jsonString);
  const spellers = types.map(jsonSpeller);
  return (value) => `{${spellers.map((spell, i) => `${keys[i]}:${spell((value as Value[])[i] ?? null)}`).join(",")}}`;
}

function presentJsonSpeller(type: Type): Spell {
  if (type.kind === "struct") return objectSpeller(type.names ?? type.fields.map((_, i) => `f${i}`), type.fields);
  if (type.kind === "list" || type.kind === "map") {
    // A map's keys need not be text, so it cannot be an object.
    const item =
      type.kind === "list" ? jsonSpeller(type.element) : objectSpeller(["key", "value"], [type.key, type.value]);
    return (value) => `[${(value as Value[]).map(item).join(",")}]`;
  }
  const text = textSpeller(type);
  return (value) => {
    const isBare = typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value);
    return isBare ? text(value) : jsonString(text(value));
  };
}

// JSON.stringify leaves DEL, the C1 controls and direction marks raw.
const jsonString = (text: string): string => printable(JSON.stringify(text));

const floatText = (value: number): string => (Object.is(value, -0) ? "-0" : String(value));

/** 0.1 as a 32-bit float would print as 0.10000000149011612. Nine digits always suffice. */
function shortestSingle(value: number): number {
  for (let digits = 1; digits <= 9 && value !== 0; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}
