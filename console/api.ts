// The console's only way to the server: the public calls, with the user's own token.
import { type Client, Code, ConnectError, createClient, type Interceptor } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { FerryError } from "../lib/base/error.js";
import { ErrorDetailSchema, ExecutorService } from "../lib/gen/ferry/v1/executor_pb.js";
import { NegotiatorService } from "../lib/gen/ferry/v1/negotiator_pb.js";
import { OperatorService } from "../lib/gen/ferry/v1/operator_pb.js";
import { SqlService } from "../lib/gen/ferry/v1/sql_pb.js";
import { errorCodeOf } from "../lib/transport/status.js";

export interface Api {
  readonly executor: Client<typeof ExecutorService>;
  readonly negotiator: Client<typeof NegotiatorService>;
  readonly operator: Client<typeof OperatorService>;
  readonly sql: Client<typeof SqlService>;
}

export function createApi(token: string | undefined): Api {
  const authorize: Interceptor = (next) => (request) => {
    if (token !== undefined) request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
  // Relative to the page, which a proxy may serve under a prefix.
  const baseUrl = new URL("..", location.href).href;
  const transport = createConnectTransport({ baseUrl, useBinaryFormat: true, interceptors: [authorize] });
  return {
    executor: createClient(ExecutorService, transport),
    negotiator: createClient(NegotiatorService, transport),
    operator: createClient(OperatorService, transport),
    sql: createClient(SqlService, transport),
  };
}

/** Any error in Ferry's own form. */
export function failureOf(cause: unknown): FerryError {
  if (cause instanceof FerryError) return cause;
  if (!(cause instanceof ConnectError)) {
    const problem = `the page failed: ${cause instanceof Error ? cause.message : cause}`;
    return new FerryError({ code: "internal", problem, remedy: "reload it, and report this as a bug in Ferry", cause });
  }
  const code = errorCodeOf(cause.code) ?? "unavailable";
  const [detail] = cause.findDetails(ErrorDetailSchema);
  if (detail) return new FerryError({ ...detail, code, cause });
  // Without a detail it came from the network, the browser or a proxy.
  const problem =
    cause.code === Code.DeadlineExceeded
      ? "the server does not answer in time"
      : `no answer came from the server (${cause.rawMessage})`;
  return new FerryError({ code, problem, remedy: "check that it is running and can be reached", cause });
}
