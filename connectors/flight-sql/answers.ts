// Runs one statement, and holds what comes back to the fragment's schema.
import {
  type ArrowColumn,
  type ArrowPiece,
  ArrowReader,
  ArrowWriter,
  type Batch,
  ColumnBuilder,
  CommandStatementSubstraitPlanSchema,
  FerryError,
  type Field,
  type FlightEndpoint,
  fitColumn,
  formatType,
  type IncomingField,
  inColumn,
  isFloat,
  quoted,
  type ResultOptions,
  related,
  type Type,
  widens,
} from "../../lib/connector/index.js";
import { cancelQuery } from "./actions.js";
import type { FlightSqlClient } from "./client.js";
import type { Statement } from "./compile.js";
import { Misanswered, misanswered, Refused } from "./errors.js";

export interface Asking {
  readonly client: FlightSqlClient;
  readonly signal: AbortSignal;
  /** Whether the server takes a request to cancel a query. */
  readonly cancels: boolean;
  readonly transactionId?: Uint8Array | undefined;
}

/** An engine that computes in floats where exact numbers are asked for has lost digits, even if its result fits. */
const mayHold = (given: Type, wanted: Type, { isStored }: Statement): boolean =>
  related(given, wanted) && (isStored || widens(given, wanted) || !(isFloat(given) || isFloat(wanted)));

function checkSchema(given: readonly IncomingField[], statement: Statement, fields: readonly Field[]): void {
  const { names, picks } = statement;
  if (given.length !== names.length) throw misanswered(`it has ${given.length} columns, and not ${names.length}`);
  const asked = new Set(names);
  const moved = given.find(({ name }, i) => name !== names[i] && asked.has(name));
  if (moved) throw misanswered(`its column ${quoted(moved.name)} is in another place`);
  for (const [i, { name, type }] of fields.entries()) {
    const { arrowType, type: own } = given[picks[i] as number] as IncomingField;
    if (arrowType !== "null" && !mayHold(own, type, statement))
      throw misanswered(`its column ${quoted(name)} is ${arrowType}, and not ${formatType(type)}`);
  }
}

function nulls(type: Type, rows: number): ArrowColumn {
  const builder = new ColumnBuilder(type);
  for (let row = 0; row < rows; row++) builder.addNull();
  return builder.take();
}

function fitted(batch: Batch, given: readonly IncomingField[], { picks }: Statement, fields: readonly Field[]): Batch {
  const columns = fields.map(({ name, type }, i) => {
    const pick = picks[i] as number;
    const { arrowType, type: own } = given[pick] as IncomingField;
    return inColumn(name, () =>
      arrowType === "null"
        ? fitColumn(nulls(type, batch.rows), type, type)
        : fitColumn(batch.columns[pick] as ArrowColumn, own, type),
    );
  });
  return { rows: batch.rows, columns };
}

/** A fault of the Arrow data, as opposed to one of the call. */
function asMisanswer(error: unknown, { isStored }: Statement): unknown {
  if (!(error instanceof FerryError) || error instanceof Refused) return error;
  if (error.code !== "invalid_argument" && error.code !== "out_of_range") return error;
  const isMisdeclared = isStored && error.code === "out_of_range";
  return isMisdeclared ? new Misanswered({ ...error.facts, code: "failed_precondition" }) : misanswered(error.problem);
}

async function* batchesAt(
  endpoint: FlightEndpoint,
  statement: Statement,
  { fields, deadline, traceContext }: ResultOptions,
  { client, signal }: Asking,
): AsyncGenerator<Batch, void> {
  // A column that is not needed is not decoded, so that its values cannot fail the call.
  const needed = new Set(statement.picks.map((pick) => statement.names[pick]));
  const unneeded = new Set(statement.names.filter((name) => !needed.has(name)));
  const reader = new ArrowReader({ skips: (name) => unneeded.has(name) });
  try {
    for await (const message of client.fetch(endpoint, { signal, deadline, traceContext })) {
      const isSchema = reader.fields === undefined;
      for (const batch of reader.push(message)) yield fitted(batch, reader.fields ?? [], statement, fields);
      if (isSchema) checkSchema(reader.finish(), statement, fields);
    }
  } catch (error) {
    throw asMisanswer(error, statement);
  }
}

/** The rows of every endpoint, one after the other, in the layouts of `result.fields`. */
export async function* batchesOf(
  statement: Statement,
  result: ResultOptions,
  asking: Asking,
): AsyncGenerator<Batch, void> {
  const { plan, version, isOrdered } = statement;
  const { client, signal, cancels, transactionId } = asking;
  const options = { signal, deadline: result.deadline, traceContext: result.traceContext };
  const command = { plan: { plan, version }, transactionId };
  const info = await client.flightInfo(CommandStatementSubstraitPlanSchema, command, options);
  let isRead = false;
  try {
    client.checkPlaces(info);
    if (isOrdered && info.endpoint.length > 1 && !info.ordered)
      throw misanswered(`its sorted rows come in ${info.endpoint.length} parts, whose order it does not promise`);
    for (const endpoint of info.endpoint) yield* batchesAt(endpoint, statement, result, asking);
    isRead = true;
  } finally {
    // Dropping the stream is all that a server must understand, so it does not matter if this fails.
    if (cancels && !isRead) cancelQuery(client, info).catch(() => {});
  }
}

/** One Arrow IPC stream. Its schema waits for the first rows, so that a first piece shows that the server took the plan. */
export async function* piecesOf(
  statement: Statement,
  result: ResultOptions,
  asking: Asking,
): AsyncGenerator<ArrowPiece, void> {
  const writer = new ArrowWriter(result.fields, result);
  const opening = [writer.schema()];
  for await (const { columns, rows } of batchesOf(statement, result, asking)) {
    for (const piece of writer.write(columns as ArrowColumn[], rows)) yield* [...opening.splice(0), piece];
  }
  yield* [...opening, ...writer.finish()];
}
