// What a server asks of its service for status and health, and what a client asks of the server.
import type {
  CancelCallResponse,
  GetCallResponse,
  GetStatusResponse,
  ListCallsRequest,
  ListCallsResponse,
} from "../gen/ferry/v1/operator_pb.js";
import type { CallOptions } from "./service.js";

/** An executor's source. */
export interface OwnSource {
  readonly id: string;
  /** Such as "duckdb 2.0.0". */
  readonly engine: string;
  /** Why the last check failed. Undefined if it passed, or if there has been none. */
  readonly problem: string | undefined;
  /** Asks the database, and never fails. Callers share a check that is under way. */
  check(): Promise<void>;
}

/** A negotiator's sources. */
export interface RemoteSources {
  /** Whether each is healthy by its last checks, by id. */
  health(): ReadonlyMap<string, boolean>;
  /** Asks each executor now. */
  status(): Promise<Pick<GetStatusResponse, "sources" | "unknown">>;
}

/** The calls of `ferry.v1.OperatorService`. One replica answers each. */
export interface Operating {
  getStatus(options?: CallOptions): Promise<GetStatusResponse>;
  listCalls(
    request?: Partial<Pick<ListCallsRequest, "limit" | "onlyRunning">>,
    options?: CallOptions,
  ): Promise<ListCallsResponse>;
  getCall(id: string, options?: CallOptions): Promise<GetCallResponse>;
  cancelCall(id: string, options?: CallOptions): Promise<CancelCallResponse>;
}
