// Limits on the contents of a request. Two bytes on the wire can decode to a message that takes a hundred.
import type { DescField, DescMessage } from "@bufbuild/protobuf";
import { FerryError } from "../../../base/error.js";
import { FlightDescriptorSchema } from "../../../gen/arrow/flight/protocol/flight_pb.js";
import * as sql from "../../../gen/arrow/flight/protocol/sql/flight_sql_pb.js";
import { CapabilitiesSchema, ColumnSchema, TableSchema } from "../../../gen/ferry/v1/capabilities_pb.js";
import * as executor from "../../../gen/ferry/v1/executor_pb.js";
import { FlightSqlStatementSchema, FlightSqlTicketSchema } from "../../../gen/ferry/v1/flight_sql_pb.js";
import { PlanSqlRequestSchema } from "../../../gen/ferry/v1/sql_pb.js";
import * as legacy from "../../../gen/substrait/capabilities_pb.js";
import { MAX_FILTER_SIZE } from "../../../planner/skipping/row-filter.js";
import { MAX_SELECTED_TABLES } from "../../../transport/selection.js";
import { MAX_PARAMETER_ROWS } from "../../statements/parameters.js";

/** Fields and items of any kind, unknown ones too. */
export const MAX_VALUES = 100_000;

/** The most items of each list and map, over all its occurrences in one request. docs/limits.md lists them. */
export const MAX_ITEMS: ReadonlyMap<DescField, number> = new Map([
  [executor.ExecuteRequestSchema.field.inputs, 10_000],
  [executor.ExplainRequestSchema.field.inputs, 10_000],
  [executor.TableExpressionSchema.field.table, 100],
  [executor.TableSelectionSchema.field.tables, MAX_SELECTED_TABLES],
  [executor.RowFilterSchema.field.parts, MAX_FILTER_SIZE],
  [executor.RowFilterSchema.field.values, MAX_FILTER_SIZE],
  [executor.HeaderSchema.field.fragments, 1000],
  [executor.HeaderSchema.field.reasons, 1000],
  [executor.FragmentSchema.field.columns, 30_000],
  [executor.SummarySchema.field.spans, 1000],
  [executor.SpanSchema.field.attributes, 10_000],
  [PlanSqlRequestSchema.field.parameters, 10_000],
  [CapabilitiesSchema.field.wire, 1000],
  [CapabilitiesSchema.field.tables, 10_000],
  [CapabilitiesSchema.field.extensions, 1000],
  [CapabilitiesSchema.field.absent, 1000],
  [TableSchema.field.name, 30_000],
  [TableSchema.field.columns, 30_000],
  [TableSchema.field.madeFrom, 30_000],
  [ColumnSchema.field.enumLabels, 30_000],
  [ColumnSchema.field.recordFields, 30_000],
  [ColumnSchema.field.fieldNames, 30_000],
  [legacy.CapabilitiesSchema.field.substraitVersions, 1000],
  [legacy.CapabilitiesSchema.field.advancedExtensionTypeUrls, 1000],
  [legacy.CapabilitiesSchema.field.simpleExtensions, 1000],
  [legacy.Capabilities_SimpleExtensionSchema.field.functionKeys, 10_000],
  [legacy.Capabilities_SimpleExtensionSchema.field.typeKeys, 10_000],
  [legacy.Capabilities_SimpleExtensionSchema.field.typeVariationKeys, 10_000],
  [FlightDescriptorSchema.field.path, 100],
  [FlightSqlTicketSchema.field.plans, MAX_PARAMETER_ROWS],
  [sql.CommandGetSqlInfoSchema.field.info, 10_000],
  [sql.CommandGetTablesSchema.field.tableTypes, 1000],
]);

/** Of a name, or of any other string that is not listed below. */
const MAX_NAME_BYTES = 64 * 1024;
const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;

const MAX_TEXT_BYTES: ReadonlyMap<DescField, number> = new Map([
  [executor.EncodedPlanSchema.field.json, Number.POSITIVE_INFINITY],
  [CapabilitiesSchema.field.dialect, MAX_DOCUMENT_BYTES],
  [CapabilitiesSchema.field.extensions, MAX_DOCUMENT_BYTES],
  [PlanSqlRequestSchema.field.sql, MAX_DOCUMENT_BYTES],
  [FlightSqlStatementSchema.field.sql, MAX_DOCUMENT_BYTES],
  [sql.CommandStatementQuerySchema.field.query, MAX_DOCUMENT_BYTES],
  [sql.CommandStatementUpdateSchema.field.query, MAX_DOCUMENT_BYTES],
  [sql.ActionCreatePreparedStatementRequestSchema.field.query, MAX_DOCUMENT_BYTES],
]);

/** String limits apply only to Ferry's and Flight's messages, not to services that are added with `routes`. */
const isFerrys = ({ typeName }: DescMessage): boolean => /^(ferry|arrow\.flight|google\.protobuf\.Any$)/.test(typeName);

const pastLimit = (problem: string, remedy: string): FerryError =>
  new FerryError({ code: "resource_exhausted", problem, remedy });

const fullName = ({ parent, name }: DescField): string => `${parent.typeName}.${name}`;

export const tooManyValues = (): FerryError =>
  pastLimit(
    `the request has more than ${MAX_VALUES} fields and list items`,
    "send fewer inputs, and leave the tables out of the producer's capabilities",
  );

/** The most inputs of one call, in its request and streamed. */
const MAX_INPUTS = 1000;

export function checkInputCount(names: number): void {
  if (names > MAX_INPUTS) throw pastLimit(`the call has more than ${MAX_INPUTS} inputs`, "join them into fewer tables");
}

/** Counts the parts of one request, and throws at the first that is past a limit. */
export class RequestTally {
  values = 0;
  readonly #limitsText: boolean;
  readonly #items = new Map<DescField, number>();

  constructor(schema: DescMessage) {
    this.#limitsText = isFerrys(schema);
  }

  /** `field` is undefined for one that the schema lacks. */
  countValue(field: DescField | undefined): void {
    if (++this.values > MAX_VALUES) throw tooManyValues();
    const limit = field && MAX_ITEMS.get(field);
    if (field === undefined || limit === undefined) return;
    const items = (this.#items.get(field) ?? 0) + 1;
    this.#items.set(field, items);
    if (items <= limit) return;
    throw pastLimit(`the request has more than ${limit} items in ${fullName(field)}`, "send fewer of them");
  }

  checkText(field: DescField, bytes: number): void {
    const limit = MAX_TEXT_BYTES.get(field) ?? MAX_NAME_BYTES;
    if (bytes <= limit || !this.#limitsText) return;
    throw pastLimit(`${fullName(field)} has ${bytes} bytes, and the limit is ${limit}`, "send a shorter text");
  }
}
