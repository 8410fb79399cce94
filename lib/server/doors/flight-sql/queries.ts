// Flight SQL's calls that read: GetFlightInfo, GetSchema and DoGet.

import { create } from "@bufbuild/protobuf";
import { type IpcMessage, MessageSplitter } from "../../../arrow/messages.js";
import { schemaMessage } from "../../../arrow/write-schema.js";
import { FerryError } from "../../../base/error.js";
import {
  type FlightDescriptor,
  type FlightInfo,
  FlightInfoSchema,
  type SchemaResult,
  SchemaResultSchema,
  type Ticket,
} from "../../../gen/arrow/flight/protocol/flight_pb.js";
import * as sql from "../../../gen/arrow/flight/protocol/sql/flight_sql_pb.js";
import { type FlightSqlStatement, FlightSqlTicketSchema } from "../../../gen/ferry/v1/flight_sql_pb.js";
import { nullableThroughout } from "../../../plan/recursion.js";
import { flightDataParts } from "../../../transport/flight-data.js";
import type { Outgoing } from "../../../transport/outgoing.js";
import type { BoundedService } from "../../calls/bounded.js";
import type { ServerCall } from "../../calls/call.js";
import type { Bound } from "../../statements/statements.js";
import { DriverStatements } from "./driver-statements.js";
import { decode, statementIn, unpack } from "./messages.js";
import { schemaOf } from "./result-schema.js";
import { catalogOf } from "./session.js";
import { checkOnlyReads, ticketResult, ticketsFor } from "./tickets.js";
import { update } from "./updates.js";

const METADATA_COMMANDS = [
  sql.CommandGetSqlInfoSchema,
  sql.CommandGetXdbcTypeInfoSchema,
  sql.CommandGetCatalogsSchema,
  sql.CommandGetDbSchemasSchema,
  sql.CommandGetTablesSchema,
  sql.CommandGetTableTypesSchema,
  sql.CommandGetPrimaryKeysSchema,
  sql.CommandGetExportedKeysSchema,
  sql.CommandGetImportedKeysSchema,
  sql.CommandGetCrossReferenceSchema,
];

const COMMANDS = [
  sql.CommandStatementQuerySchema,
  sql.CommandStatementSubstraitPlanSchema,
  sql.CommandPreparedStatementQuerySchema,
  ...METADATA_COMMANDS,
];

const TICKETS = [sql.TicketStatementQuerySchema, ...METADATA_COMMANDS];

export type MetadataCommand = ReturnType<typeof unpack<(typeof METADATA_COMMANDS)[number]>>;

const isMetadata = (command: { readonly $typeName: string }): command is MetadataCommand =>
  METADATA_COMMANDS.some(({ typeName }) => typeName === command.$typeName);

// These results are built with all of apache-arrow, which is slow to load.
const metadata = (): Promise<typeof import("./metadata.js")> => import("./metadata.js");

const UNKNOWN_SIZE = { totalRecords: -1n, totalBytes: -1n };

const isSql = ({ source }: FlightSqlStatement): boolean => source.case === "sql";

/**
 * Flight SQL defines GetFlightInfo of a prepared statement as executing it, and preparing it told the client that it is
 * an update. So SQL that writes and returns no rows runs at once, and gets no ticket that could run it again.
 */
const runsAtOnce = (statement: FlightSqlStatement, { change, fields }: Bound): boolean =>
  isSql(statement) && (change === "value" || (change === "rows" && fields?.length === 0));

/** Plans a query and returns its ticket, without running it. */
export async function getFlightInfo(
  service: BoundedService,
  call: ServerCall,
  flightDescriptor: FlightDescriptor,
): Promise<FlightInfo> {
  const answer = (schema: Uint8Array | undefined, tickets: readonly Uint8Array[]): FlightInfo => {
    const endpoint = tickets.map((ticket) => ({ ticket: { ticket } }));
    return create(FlightInfoSchema, { schema, flightDescriptor, endpoint, ordered: true, ...UNKNOWN_SIZE });
  };
  const command = unpack("the descriptor's cmd", flightDescriptor.cmd, COMMANDS);
  if (isMetadata(command)) return answer((await metadata()).metadataSchema(command), [flightDescriptor.cmd]);

  const statement = statementIn(command, catalogOf(call));
  const statements = new DriverStatements(service, call);
  const bound = await statements.bind(statement);
  if (command.$typeName === sql.CommandPreparedStatementQuerySchema.typeName && runsAtOnce(statement, bound))
    return { ...answer(schemaMessage([]), []), totalRecords: await update(service, bound) };
  checkOnlyReads(bound);
  const fields = await statements.fieldsOf(bound);
  // Another row of parameters may give a NULL where the first cannot.
  const widened =
    bound.runs.length > 1 ? fields?.map(({ name, type }) => ({ name, type: nullableThroughout(type) })) : fields;
  const schema = widened && schemaOf(statement, widened);
  return answer(schema, ticketsFor(bound, isSql(statement) || bound.runs.length > 1 ? schema : undefined));
}

export async function getSchema(
  service: BoundedService,
  call: ServerCall,
  { cmd }: FlightDescriptor,
): Promise<SchemaResult> {
  const command = unpack("the descriptor's cmd", cmd, COMMANDS);
  if (isMetadata(command)) return create(SchemaResultSchema, { schema: (await metadata()).metadataSchema(command) });
  const statement = statementIn(command, catalogOf(call));
  const statements = new DriverStatements(service, call);
  const described = await statements.describe(statement);
  const fields = await statements.check(described);
  if (fields) return create(SchemaResultSchema, { schema: schemaOf(statement, described.change ? [] : fields) });
  throw new FerryError({
    code: "unimplemented",
    problem: "the result's Arrow types depend on the server's extensions, and are known only once the plan runs",
    remedy: "run it, and take the schema of its stream",
  });
}

const flightData = ({ metadata, body }: IpcMessage): Outgoing =>
  flightDataParts({ dataHeader: metadata, dataBody: body });

export async function* doGet(
  service: BoundedService,
  call: ServerCall,
  { ticket }: Ticket,
): AsyncGenerator<Outgoing, void> {
  const command = unpack("the ticket", ticket, TICKETS);
  if (isMetadata(command)) {
    const { metadataResult } = await metadata();
    const stream = await call.answer(metadataResult(command, service, call.options()));
    yield* new MessageSplitter().push(stream).map(flightData);
    return;
  }
  const remedy = "fetch a ticket as GetFlightInfo gave it";
  const sent = decode(FlightSqlTicketSchema, command.statementHandle, { what: "the ticket", remedy });
  for await (const message of ticketResult(service, call, sent)) yield flightData(message);
}
