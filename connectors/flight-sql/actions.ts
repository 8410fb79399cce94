// What is asked only of a server that offers it.
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { AnySchema, anyUnpack } from "@bufbuild/protobuf/wkt";
import {
  ActionBeginTransactionRequestSchema,
  ActionBeginTransactionResultSchema,
  ActionEndTransactionRequest_EndTransaction,
  ActionEndTransactionRequestSchema,
  CancelFlightInfoRequestSchema,
  type FlightInfo,
} from "../../lib/connector/index.js";
import { type FlightSqlClient, packed } from "./client.js";
import { misanswered, Unimplemented } from "./errors.js";

/** These outlast the call that they are for, so that the server is left with nothing open. */
const ACTION_MS = 30_000;

const act = (client: FlightSqlClient, type: string, body: Uint8Array): Promise<Uint8Array | undefined> =>
  client.act(type, body, { deadline: Date.now() + ACTION_MS });

/** Tells the server that a query's rows will not be read. */
export async function cancelQuery(client: FlightSqlClient, info: FlightInfo): Promise<void> {
  const request = create(CancelFlightInfoRequestSchema, { info });
  await act(client, "CancelFlightInfo", toBinary(CancelFlightInfoRequestSchema, request));
}

/** Gives its id, or undefined if the server turns out to have no transactions. */
export async function beginTransaction(client: FlightSqlClient): Promise<Uint8Array | undefined> {
  try {
    const body = await act(client, "BeginTransaction", packed(ActionBeginTransactionRequestSchema, {}));
    const result = body && anyUnpack(fromBinary(AnySchema, body), ActionBeginTransactionResultSchema);
    if (!result?.transactionId.length) throw misanswered("BeginTransaction gives no id");
    return result.transactionId;
  } catch (error) {
    if (error instanceof Unimplemented) return undefined;
    throw error;
  }
}

export async function rollBack(client: FlightSqlClient, transactionId: Uint8Array): Promise<void> {
  const action = ActionEndTransactionRequest_EndTransaction.ROLLBACK;
  await act(client, "EndTransaction", packed(ActionEndTransactionRequestSchema, { transactionId, action }));
}
