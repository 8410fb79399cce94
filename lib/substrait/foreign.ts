// Writes fragments for a consumer that is an executor's source, and so must answer exactly as Ferry does.
import { LruCache } from "../base/lru-cache.js";
import { PLAN_ROOT } from "../base/plan-path.js";
import type { Entry } from "../capabilities/dialect.js";
import type { Column } from "../plan/expr.js";
import type { Read, Rel, Root } from "../plan/rel.js";
import { formatType } from "../plan/type-text.js";
import { type SimpleKind, simpleType, type Type } from "../plan/types.js";
import { bottomUp, withSortsLast } from "./consumers/adapt.js";
import { ENGINE_CHOICES } from "./consumers/engine-choices.js";
import { holdToChoices, MAY_OVERFLOW } from "./consumers/hold-to-choices.js";
import { Inexpressible } from "./refusal.js";
import { engineName } from "./release.js";
import { writePlan } from "./write/plan.js";
import { formatOf } from "./write/target.js";
import type { Style } from "./write/writer.js";

export interface ForeignReader {
  /** A wire profile: a release such as `substrait-0.57`, or an engine with its habits. */
  readonly profile: string;
  /** The deepest nesting of messages that it parses. */
  readonly maxDepth: number;
}

/** Avoids the fields that consumers are known to skip in silence. */
const CAUTIOUS: Style = { listsOutputs: true, lacksReadMasks: true, lacksReferences: true };

/** Whether a read may declare just some of a table's columns. */
export const bindsByName = ({ profile }: ForeignReader): boolean => profile === "datafusion-44";

interface Variation {
  /** Its `type_variation_reference`. */
  readonly number: number;
  /** The type to declare, if not the one that holds the column's values. */
  readonly kind?: SimpleKind;
  /** Not even a cast may be asked for. */
  readonly isOnlyRead?: boolean;
}

/** DataFusion refuses a read that does not give a column's layout by its own numbers. An unsigned type counts as one. */
const DATAFUSION_VARIATIONS: Readonly<Record<string, Variation>> = {
  large_utf8: { number: 1 },
  large_binary: { number: 1 },
  large_list: { number: 1 },
  date64: { number: 1 },
  decimal256: { number: 1 },
  utf8_view: { number: 2 },
  binary_view: { number: 2 },
  uint8: { number: 1, kind: "i8" },
  uint16: { number: 1, kind: "i16" },
  uint32: { number: 1, kind: "i32" },
  uint64: { number: 1, kind: "i64" },
};

/** An engine computes in the type that it has, whatever a read declares, and these are narrower than Substrait's. */
const NARROWER = /^(dictionary<)?(uint|float16)/;
/** Acero misses the NULLs in these, or crashes on them. */
const ENCODED = /^(dictionary|null|\w+_view$)/;

/** Defined for a column of an Arrow type that must be cast before anything is computed on it. */
export function variationOf(arrowType: string, { profile }: ForeignReader): Variation | undefined {
  if (profile === "datafusion-44") return DATAFUSION_VARIATIONS[/^(?:dictionary<)?(\w*)/.exec(arrowType)?.[1] ?? ""];
  if (profile === "acero" && arrowType.startsWith("run_end_encoded")) return { number: 0, isOnlyRead: true };
  return NARROWER.test(arrowType) || (profile === "acero" && ENCODED.test(arrowType)) ? { number: 0 } : undefined;
}

const writableTypes = new LruCache<boolean>(1000);

function canDeclare(type: Type, profile: string): boolean {
  if (type.kind === "unknown") return false;
  const key = `${profile} ${formatType(type)}`;
  let isWritable = writableTypes.get(key);
  if (isWritable === undefined) {
    const schema = [{ id: 0, name: "value", type }];
    const rel: Read = { kind: "read", path: PLAN_ROOT, table: ["t"], schema, output: schema, order: [] };
    try {
      writePlan([{ rel, columns: schema, names: undefined, path: PLAN_ROOT }], { format: formatOf(profile, "binary") });
      isWritable = true;
    } catch (error) {
      if (!(error instanceof Inexpressible)) throw error;
      isWritable = false;
    }
    writableTypes.add(key, isWritable);
  }
  return isWritable;
}

/**
 * The column as a read declares it. If the reader's release lacks its type, another stands in, so that the columns
 * after it keep their places. Its values can then be carried, but not computed on.
 */
export function declarable(column: Column, { profile }: ForeignReader): Column {
  const { type } = column;
  if (canDeclare(type, profile)) return column;
  const isTime = type.kind === "time" || type.kind === "timestamp" || type.kind === "timestamp_tz";
  return { ...column, type: isTime ? { ...type, precision: 6 } : simpleType("binary", true) };
}

const NUMBERS = ["I8", "I16", "I32", "I64", "DECIMAL", "FP32", "FP64"];
const FAMILIES = [NUMBERS, ["STRING", "VARCHAR", "FIXED_CHAR"], ["BOOL"], ["BINARY"], ["DATE", "PRECISION_TIMESTAMP"]];

/** An engine is given no other cast, and of these only the ones that it rounds and checks as Ferry does. */
const ENGINE_CONVERSIONS: readonly string[] = [
  ...FAMILIES.flatMap((family) => family.flatMap((from) => family.map((to) => `${from}>${to}`))),
  ...["STRING", "VARCHAR", "FIXED_CHAR"].map((from) => `${from}>DATE`),
];

/** A function's or an expression's entry in an engine's profile, once the engine is held to Ferry's choices. Undefined if it cannot be. */
export function heldEntry(key: string, entry: Entry, { profile }: ForeignReader): Entry | undefined {
  const engine = engineName(profile);
  if (engine === undefined) return entry;
  if (ENGINE_CHOICES[engine].differs.test(key)) return undefined;
  if (key === "CAST") return { ...entry, choices: { conversions: ENGINE_CONVERSIONS, ...entry.choices } };
  const { options } = entry.choices;
  if (!MAY_OVERFLOW.test(key) || !options?.includes("overflow=SILENT")) return entry;
  // The default stands first.
  return { ...entry, choices: { ...entry.choices, options: [...new Set(["overflow=ERROR", ...options])] } };
}

/** A binary plan of one result. Throws a `FerryError` that names what the reader lacks. */
export function writeForeign(root: Root, reader: ForeignReader): Uint8Array {
  const engine = engineName(reader.profile);
  const declared = (rel: Rel): Rel =>
    rel.kind === "read" ? { ...rel, schema: rel.schema.map((column) => declarable(column, reader)) } : rel;
  const rel = bottomUp((node) => declared(engine ? holdToChoices(node, engine) : node))(
    engine ? root.rel : withSortsLast(root.rel),
  );
  const target = { format: formatOf(reader.profile, "binary"), maxDepth: reader.maxDepth, style: CAUTIOUS };
  return writePlan([{ ...root, rel }], target).encoding.value as Uint8Array;
}
