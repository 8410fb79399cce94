// Tables, limits and versions as the `ferry.v1.Capabilities` message holds them.
import { create } from "@bufbuild/protobuf";
import { type Table, TableSchema } from "../gen/ferry/v1/capabilities_pb.js";
import { fieldNamesIn, withFieldNames } from "../plan/names.js";
import { usableStatistics } from "../plan/statistics.js";
import type { TableInfo } from "../plan/table.js";
import { formatType, parseType } from "../plan/type-text.js";

const count = (estimate: number | undefined): bigint | undefined =>
  estimate === undefined ? undefined : BigInt(Math.round(estimate));

export const tableMessage = ({ name, columns, rows, bytes, problem, writable }: TableInfo, sourceId: string): Table =>
  create(TableSchema, {
    name: [...name],
    columns: columns.map((column) => ({
      ...column,
      type: column.type && formatType(column.type),
      exactType: column.exactType && formatType(column.exactType),
      fieldNames: column.type && fieldNamesIn(column.type),
      enumLabels: column.enumLabels?.slice(),
      recordFields: column.recordFields?.slice(),
    })),
    rows: count(rows),
    bytes: count(bytes),
    sourceId,
    writable,
    problem: problem?.problem,
    remedy: problem?.remedy,
  });

export const tableInfo = ({ name, columns, rows, bytes, problem, remedy, writable }: Table): TableInfo => ({
  name,
  writable,
  columns: columns.map(
    ({
      name,
      type,
      exactType,
      nativeType,
      onlyNulls,
      behavesAs,
      enumName,
      enumLabels,
      collation,
      fieldNames,
      problem,
      remedy,
      keyPosition,
      recordFields,
      statistics,
    }) => ({
      name,
      nativeType,
      onlyNulls,
      ...(behavesAs && { behavesAs, enumName, enumLabels }),
      ...(remedy && { problem: problem || undefined, remedy }),
      ...(exactType && { exactType: withFieldNames(parseType(exactType), fieldNames) }),
      ...(collation && { collation }),
      ...(recordFields.length > 0 && { recordFields }),
      ...(keyPosition > 0 && { keyPosition }),
      ...(statistics && { statistics: usableStatistics(statistics) }),
      type: type ? withFieldNames(parseType(type), fieldNames) : undefined,
    }),
  ),
  rows: rows === undefined ? undefined : Number(rows),
  bytes: bytes === undefined ? undefined : Number(bytes),
  problem: problem
    ? { code: "failed_precondition", problem, remedy: remedy || "repair the table at its source" }
    : undefined,
});
