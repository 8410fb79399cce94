// Has DuckDB turn Arrow arrays into chunks, which point into them.
import koffi from "koffi";
import { bug, childTypes, type Field, heldDigits, type Type } from "../../../lib/connector/index.js";
import { c, takeError } from "../native/api.js";
import { addressIn, BlockLayout, type Place, type Word } from "../native/block.js";
import type { NativeConnection } from "../native/connection.js";
import { offThread, type Pointer, type Slot } from "../native/library.js";
import { Owned } from "../native/owned.js";
import { type ArrowRows, importedWidth } from "./arrays.js";
import { NULLABLE_FLAG, SCHEMA, SCHEMA_FIELDS } from "./c-data.js";

/** DuckDB refuses a schema without this function, and never calls it. */
const KEEP_SCHEMA = koffi.register(() => {}, koffi.pointer(koffi.proto("void", ["void *"])));

const FORMATS: Partial<Record<Type["kind"], string>> = {
  bool: "b",
  i8: "c",
  i16: "s",
  i32: "i",
  i64: "l",
  fp32: "f",
  fp64: "g",
  string: "u",
  varchar: "u",
  fixed_char: "u",
  binary: "z",
  fixed_binary: "z",
  date: "tdD",
  uuid: "w:16",
  interval_year: "tin",
  interval_day: "tin",
  interval_compound: "tin",
  struct: "+s",
  list: "+l",
  map: "+m",
};

/** The Arrow type that DuckDB reads as the storage type. */
function formatOf(type: Type): string {
  if (type.kind === "decimal") return `d:${type.precision},${type.scale},${8 * importedWidth(type)}`;
  if (type.kind === "time" || type.kind === "timestamp" || type.kind === "timestamp_tz") {
    const unit = heldDigits(type.precision) === 6 ? "u" : "n";
    return type.kind === "time" ? `tt${unit}` : `ts${unit}:${type.kind === "timestamp" ? "" : "UTC"}`;
  }
  const format = FORMATS[type.kind];
  if (format === undefined) throw bug(`DuckDB cannot hold a ${type.kind}`);
  return format;
}

/** A count of pairs, and each key and value after its length. */
function uuidMetadata(): Uint8Array {
  const int32 = (value: number): Uint8Array => new Uint8Array(Int32Array.of(value).buffer);
  const texts = ["ARROW:extension:name", "arrow.uuid"].flatMap((text) => [int32(text.length), Buffer.from(text)]);
  return Buffer.concat([int32(1), ...texts]);
}

function schemaOf(layout: BlockLayout, type: Type, name: string): Place {
  const children = childTypes(type).map((child, i) => schemaOf(layout, child, `f${i}`));
  const schema = Array<Word>(SCHEMA_FIELDS);
  schema[SCHEMA.format] = layout.buffer(Buffer.from(`${formatOf(type)}\0`));
  schema[SCHEMA.name] = layout.buffer(Buffer.from(`${name}\0`));
  schema[SCHEMA.metadata] = type.kind === "uuid" ? layout.buffer(uuidMetadata()) : undefined;
  schema[SCHEMA.flags] = NULLABLE_FLAG;
  schema[SCHEMA.childCount] = children.length;
  schema[SCHEMA.children] = layout.words(children);
  schema[SCHEMA.release] = KEEP_SCHEMA;
  return layout.words(schema);
}

function imported(block: Owned, chunk: Slot, error: Pointer | null): Owned {
  if (error !== null) throw takeError(error);
  return new Owned(chunk[0] as Pointer, () => c.destroyChunk(chunk), block);
}

/** Makes chunks of the fields' storage types. A chunk keeps its block from being freed. */
export class Importer {
  readonly #connection: Owned;
  readonly #schema: Owned;

  constructor({ handle }: NativeConnection, fields: readonly Field[]) {
    const connection = handle.value;
    const layout = new BlockLayout();
    const root = schemaOf(layout, { kind: "struct", nullable: false, fields: fields.map(({ type }) => type) }, "");
    const block = layout.build();
    const converted: Slot = [null];
    const error = c.schemaFromArrow(connection, addressIn(block, root), converted);
    block.close();
    if (error !== null) throw takeError(error);
    this.#connection = handle;
    this.#schema = new Owned(converted[0] as Pointer, () => c.destroyConvertedSchema(converted), handle);
  }

  /** For rows of the importer's fields. */
  rowsOf({ block, asRows }: ArrowRows): Promise<Owned> {
    const connection = this.#connection.value;
    const chunk: Slot = [null];
    return this.#schema.use((schema) =>
      block.use(async () =>
        imported(block, chunk, await offThread(c.chunkFromArrow, connection, addressIn(block, asRows), schema, chunk)),
      ),
    );
  }

  /** For an importer whose fields are lists of the rows' columns. It works on this thread. */
  listsOf({ block, asLists }: ArrowRows): Owned {
    const chunk: Slot = [null];
    const error = c.chunkFromArrow(this.#connection.value, addressIn(block, asLists), this.#schema.value, chunk);
    return imported(block, chunk, error);
  }

  close(): void {
    this.#schema.close();
  }
}
