import { Buffer as BufferStruct } from "apache-arrow/fb/buffer";
import { FieldNode } from "apache-arrow/fb/field-node";
import { Message } from "apache-arrow/fb/message";
import { MessageHeader } from "apache-arrow/fb/message-header";
import { MetadataVersion } from "apache-arrow/fb/metadata-version";
import { RecordBatch } from "apache-arrow/fb/record-batch";
import { Builder } from "flatbuffers";
import { bug, FerryError } from "../base/error.js";
import { formatType } from "../plan/type-text.js";
import type { Field, Type } from "../plan/types.js";
import { allValid, bitmapBytes, clearBit, forEachNull, isValid, setBit } from "./bitmap.js";
import { type BytesColumn, type Column, childSlices, childTypes, type Slice, valueWidth, viewAs } from "./column.js";
import { inColumn, unfitValue } from "./errors.js";
import { type Allocate, allocateMessage, padded } from "./messages.js";
import { arrowWidth, writeFixedValues } from "./write-values.js";

/** The rows from `from` up to `to` of one column a field. */
export interface RowRange {
  readonly columns: readonly Column[];
  readonly from: number;
  readonly to: number;
}

interface PlannedBuffer {
  readonly bytes: number;
  readonly fill: (target: Uint8Array) => void;
}

interface Layout {
  readonly nodes: { readonly length: number; readonly nulls: number }[];
  readonly buffers: PlannedBuffer[];
}

/** One record batch of these rows. Sizes are settled first, so each value is copied once, to its final place. */
export function batchMessage(fields: readonly Field[], ranges: readonly RowRange[], allocate?: Allocate): Uint8Array {
  const layout: Layout = { nodes: [], buffers: [] };
  const firstBuffers = fields.map(({ name, type }, i) => {
    const first = layout.buffers.length;
    const slices = ranges.map(({ columns, from, to }) => ({ column: columns[i] ?? missing(), from, to }));
    inColumn(name, () => planColumn(layout, type, slices, undefined));
    return first;
  });
  const starts = [0];
  for (const { bytes } of layout.buffers) starts.push((starts.at(-1) ?? 0) + padded(bytes));
  const { ipc, body } = allocateMessage(batchMetadata(rowCount(ranges), layout, starts), starts.at(-1) ?? 0, allocate);
  fields.forEach(({ name }, i) => {
    const first = firstBuffers[i] ?? 0;
    layout.buffers.slice(first, firstBuffers[i + 1]).forEach(({ bytes, fill }, n) => {
      const start = starts[first + n] ?? 0;
      inColumn(name, () => fill(body.subarray(start, start + bytes)));
    });
  });
  return ipc;
}

function batchMetadata(rows: number, { nodes, buffers }: Layout, starts: readonly number[]): Uint8Array {
  const builder = new Builder(128 + 16 * (nodes.length + buffers.length));
  // Written in full, so that the size of the metadata depends on the schema alone.
  builder.forceDefaults(true);
  RecordBatch.startNodesVector(builder, nodes.length);
  for (const { length, nulls } of nodes.toReversed()) FieldNode.createFieldNode(builder, BigInt(length), BigInt(nulls));
  const nodesVector = builder.endVector();
  RecordBatch.startBuffersVector(builder, buffers.length);
  for (let i = buffers.length - 1; i >= 0; i--) {
    BufferStruct.createBuffer(builder, BigInt(starts[i] ?? 0), BigInt(buffers[i]?.bytes ?? 0));
  }
  const buffersVector = builder.endVector();
  RecordBatch.startRecordBatch(builder);
  RecordBatch.addLength(builder, BigInt(rows));
  RecordBatch.addNodes(builder, nodesVector);
  RecordBatch.addBuffers(builder, buffersVector);
  const batch = RecordBatch.endRecordBatch(builder);
  Message.startMessage(builder);
  Message.addVersion(builder, MetadataVersion.V5);
  Message.addHeaderType(builder, MessageHeader.RecordBatch);
  Message.addHeader(builder, batch);
  Message.addBodyLength(builder, BigInt(starts.at(-1) ?? 0));
  builder.finish(Message.endMessage(builder));
  return builder.asUint8Array();
}

export const rowCount = (ranges: readonly { from: number; to: number }[]): number =>
  ranges.reduce((rows, { from, to }) => rows + to - from, 0);

function missing(): never {
  throw bug("a column does not have the layout of its type");
}

const withLayout = <L extends Column["layout"]>(slices: readonly Slice[], layout: L) =>
  slices.every(({ column }) => column.layout === layout)
    ? (slices as readonly Slice<Extract<Column, { layout: L }>>[])
    : missing();

/** `parents` are the slices of the struct that holds this column, whose NULLs hide the column's own. */
function planColumn(layout: Layout, type: Type, slices: readonly Slice[], parents: readonly Slice[] | undefined): void {
  const length = rowCount(slices);
  const { bitmap, nulls } = planValidity(type, slices, parents);
  layout.nodes.push({ length, nulls });
  layout.buffers.push({ bytes: bitmap.length, fill: (target) => target.set(bitmap) });
  if (valueWidth(type) > 0) {
    layout.buffers.push(planFixed(type, slices));
  } else if (type.kind === "fixed_binary") {
    layout.buffers.push(planFixedBinary(type.length, withLayout(slices, "bytes")));
  } else if (type.kind === "struct" || type.kind === "list" || type.kind === "map") {
    if (type.kind !== "struct") layout.buffers.push(planOffsets(withLayout(slices, "list")));
    const inner = slices.map(childSlices);
    childTypes(type).forEach((childType, i) => {
      const children = inner.map((children) => children[i] ?? missing());
      planColumn(layout, childType, children, type.kind === "struct" ? slices : undefined);
    });
  } else {
    layout.buffers.push(planOffsets(withLayout(slices, "bytes")), planBytes(withLayout(slices, "bytes")));
  }
}

function planValidity(type: Type, slices: readonly Slice[], parents: readonly Slice[] | undefined) {
  let bitmap: Uint8Array | undefined;
  let nulls = 0;
  let start = 0;
  slices.forEach(({ column, from, to }, i) => {
    forEachNull(column.validity, from, to, (row) => {
      if (type.nullable) {
        bitmap ??= allValid(rowCount(slices));
        clearBit(bitmap, start + row - from);
        nulls++;
      } else if (isValid(parents?.[i]?.column.validity, row)) {
        throw new FerryError({
          code: "failed_precondition",
          problem: `a NULL stands where the type ${formatType(type)} is required`,
          remedy: "declare the type as nullable, or filter the NULLs out",
        });
      }
    });
    start += to - from;
  });
  return { bitmap: bitmap ?? new Uint8Array(), nulls };
}

function planFixed(type: Type, slices: readonly Slice[]): PlannedBuffer {
  const sources = withLayout(slices, "fixed").map(({ column: { data, width }, from, to }) => ({
    data: data.subarray(from * width, to * width),
    width,
  }));
  if (type.kind === "bool") {
    const fill = (target: Uint8Array): void => {
      let row = 0;
      for (const { data } of sources) for (let i = 0; i < data.length; i++, row++) if (data[i]) setBit(target, row);
    };
    return { bytes: bitmapBytes(rowCount(slices)), fill };
  }
  const fill = (target: Uint8Array): void => {
    let at = 0;
    for (const source of sources) {
      const end = at + (source.data.length / source.width) * arrowWidth(type);
      writeFixedValues(type, source, target.subarray(at, end));
      at = end;
    }
  };
  return { bytes: rowCount(slices) * arrowWidth(type), fill };
}

function planOffsets(slices: readonly Slice<Column & { readonly offsets: Int32Array }>[]): PlannedBuffer {
  const fill = (target: Uint8Array): void => {
    const out = viewAs(Int32Array, target);
    let at = 0;
    for (const { column, from, to } of slices) {
      const { offsets } = column;
      const shift = (out[at] ?? 0) - (offsets[from] ?? 0);
      for (let row = from + 1; row <= to; row++) out[++at] = (offsets[row] ?? 0) + shift;
    }
  };
  return { bytes: (rowCount(slices) + 1) * 4, fill };
}

function planBytes(slices: readonly Slice<BytesColumn>[]): PlannedBuffer {
  const sources = slices.map(({ column: { data, offsets }, from, to }) => data.subarray(offsets[from], offsets[to]));
  const fill = (target: Uint8Array): void => {
    let at = 0;
    for (const source of sources) {
      target.set(source, at);
      at += source.length;
    }
  };
  return { bytes: sources.reduce((bytes, source) => bytes + source.length, 0), fill };
}

function planFixedBinary(width: number, slices: readonly Slice<BytesColumn>[]): PlannedBuffer {
  const fill = (target: Uint8Array): void => {
    let at = 0;
    for (const { column, from, to } of slices) {
      for (let row = from; row < to; row++, at += width) {
        if (!isValid(column.validity, row)) continue;
        const value = column.data.subarray(column.offsets[row], column.offsets[row + 1]);
        if (value.length !== width) {
          throw unfitValue(`${value.length} bytes are not a value of fixedbinary<${width}>`, "declare it as binary");
        }
        target.set(value, at);
      }
    }
  };
  return { bytes: rowCount(slices) * width, fill };
}
