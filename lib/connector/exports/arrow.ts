// Arrow columns and IPC streams.

export { type ArrowField, NO_VALUES } from "../../arrow/arrow-types.js";
export { allValid, bitmapBytes, clearBit, forEachNull, intersect, isValid, type Validity } from "../../arrow/bitmap.js";
export {
  arrowBytes,
  type Column as ArrowColumn,
  childSlices,
  childTypes,
  dataView,
  fittingEnd,
  heldDigits,
  MICROS_PER_DAY,
  type Slice,
  valueWidth,
  viewAs,
} from "../../arrow/column.js";
export { decompressFrame } from "../../arrow/compression.js";
export { Allowance, about, inColumn, unfitValue } from "../../arrow/errors.js";
export { type FileOptions, openArrowFile } from "../../arrow/file.js";
export { fitColumn } from "../../arrow/fit.js";
export { frameMessage, MessageSplitter, parseMetadata } from "../../arrow/messages.js";
export { readSchema } from "../../arrow/read-schema.js";
export { ArrowReader, type Batch, type IncomingField } from "../../arrow/reader.js";
export { lendMemory } from "../../arrow/spare-memory.js";
export { formatDate, formatTime, formatTimestamp, formatUuid } from "../../arrow/value-text.js";
export { valueGetter } from "../../arrow/values.js";
export { carryLongTime } from "../../arrow/write-values.js";
export { ArrowWriter, maxRowBytes, rowTooLarge } from "../../arrow/writer.js";
export { formatDecimal } from "../../plan/decimal-text.js";
