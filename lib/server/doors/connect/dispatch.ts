import { Code, ConnectError, type ConnectRouter } from "@connectrpc/connect";
import type { UniversalHandler, UniversalServerRequest, UniversalServerResponse } from "@connectrpc/connect/protocol";
import { universalRequestFromNodeRequest, universalResponseToNodeResponse } from "@connectrpc/connect-node";
import { FerryError } from "../../../base/error.js";
import { OperatorService } from "../../../gen/ferry/v1/operator_pb.js";
import { Health } from "../../../gen/grpc/health/v1/health_pb.js";
import type { Protocol } from "../../../telemetry/rpc.js";
import { CALL_ID_HEADER } from "../../../transport/call-id.js";
import { cut, WRITE_BYTES } from "../../../transport/sizes.js";
import type { Peer } from "../../auth/credentials.js";
import type { Carrier } from "../../calls/admission/undelivered.js";
import type { CallFacts, ServerCall } from "../../calls/call.js";
import type { Calls } from "../../calls/supervisor.js";
import type { HostCheck } from "../../net/host-names.js";
import type { HttpHandler, HttpRequest, HttpResponse } from "../../net/listener.js";
import { takeOverReading } from "../requests/connect.js";
import { dropEndlessDeadline } from "../requests/deadline.js";
import { discard, nextChunk } from "../requests/socket.js";
import { answerConsole, isConsolePath } from "./console-files.js";
import { contextValuesOf } from "./interceptor.js";
import { answerMetrics, answerProbe, type Probes, pathOf, reply } from "./probes.js";

export interface DispatchOptions {
  readonly router: ConnectRouter;
  readonly calls: Calls;
  readonly probes: Probes;
  readonly maxMessageBytes: number;
  /** Whether this port serves `/metrics`, to authenticated callers. */
  readonly showsMetrics: boolean;
  readonly showsConsole: boolean;
  readonly checkHost: HostCheck;
}

interface Exchange {
  readonly request: HttpRequest;
  readonly response: HttpResponse;
}

/** Calls that steer are admitted under any load, so they may hold little. */
const MAX_STEERING_BYTES = 4096;

/** Sends each HTTP request to its RPC, to a probe or to the console. */
export function createDispatcher(options: DispatchOptions): HttpHandler {
  const { router, calls, probes, showsMetrics } = options;
  const handlers = new Map(router.handlers.map((handler) => [handler.requestPath, handler]));
  return (request, response) => {
    const path = pathOf(request);
    const handler = handlers.get(path);
    if (handler) {
      serveRpc(options, handler, { request, response }).catch((err: unknown) => {
        if (ConnectError.from(err).code !== Code.Aborted) calls.logger.debug({ err }, "a response was not delivered");
        response.destroy();
      });
    } else if (path === "/metrics" && showsMetrics) {
      calls.identify(peerOf(request)).then(
        () => answerMetrics(probes, request, response),
        (error: unknown) => {
          if (error instanceof FerryError && error.code === "permission_denied")
            return reply(request, response, 403, error.message);
          response.setHeader("www-authenticate", "Bearer");
          reply(request, response, 401, "send a bearer token, or give the server an --admin-port");
        },
      );
    } else if (isConsolePath(path)) {
      if (options.showsConsole) void answerConsole(request, response, () => options.checkHost(peerOf(request)));
      else reply(request, response, 404, "not found: this server was started with --disable-console");
    } else if (!answerProbe(probes, request, response)) {
      reply(request, response, 404, "not found: POST to /ferry.v1.ExecutorService/<method>, or GET /readyz");
    }
  };
}

const peerOf = (request: HttpRequest): Peer => ({
  headers: request.headers,
  socket: "stream" in request ? request.stream.session?.socket : request.socket,
});

async function serveRpc(
  { calls, maxMessageBytes }: DispatchOptions,
  handler: UniversalHandler,
  exchange: Exchange,
): Promise<void> {
  const { request, response } = exchange;
  // For HTTP/2, `Connections.manage` has done this.
  if (!("stream" in request)) dropEndlessDeadline(request.headers);
  let rpc: UniversalServerRequest;
  try {
    rpc = universalRequestFromNodeRequest(request, response, undefined, undefined);
  } catch {
    return reply(request, response, 400, "the request names no valid host: set the Host header");
  }
  const call = await admit(calls, handler, rpc.url, exchange);
  // A handler that stops reading must not destroy the request, or its error would never be delivered.
  const chunks = (rpc.body as AsyncIterable<Uint8Array>)[Symbol.asyncIterator]();
  let result: UniversalServerResponse;
  if (call) {
    const limit = call.facts.steers ? MAX_STEERING_BYTES : maxMessageBytes;
    const source = { next: () => nextChunk(call, chunks), maxMessageBytes: limit, memory: call.memory };
    const { standIn, messages } = takeOverReading(handler.method, rpc, source);
    result = await handler({ ...standIn, contextValues: contextValuesOf(call, messages) });
    result.header?.set(CALL_ID_HEADER, call.record.id);
  } else {
    result = await handler({ ...rpc, body: { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) } });
  }
  async function* body(): AsyncGenerator<Uint8Array, void> {
    for await (const chunk of result.body ?? []) {
      for (const piece of cut(chunk, WRITE_BYTES)) {
        call?.reader.beginWait();
        yield piece;
        call?.reader.endWait();
        call?.reader.moved(piece.length);
      }
    }
    if (call && !call.isOver) call.fail(unreadable());
    void discard(chunks);
  }
  if (call?.signal.reason?.code === "unauthenticated") result.header?.set("www-authenticate", "Bearer");
  await universalResponseToNodeResponse({ ...result, body: body() }, response);
}

/** Health checks and reflection skip admission: they would flood the log, and must answer while the server drains. */
async function admit(
  calls: Calls,
  { service, method }: UniversalHandler,
  url: string,
  { request, response }: Exchange,
): Promise<ServerCall | undefined> {
  if (service.typeName === Health.typeName) return undefined;
  const { hostname, port, protocol } = new URL(url);
  const facts: CallFacts = {
    ...peerOf(request),
    method,
    protocol: protocolOf(request.headers["content-type"] ?? ""),
    server: { host: hostname, port: Number(port) || (protocol === "https:" ? 443 : 80) },
    carrier: "stream" in request ? request.stream : ({ request, response } as Carrier),
    steers: service.typeName === OperatorService.typeName,
  };
  if (service.typeName.startsWith("grpc.")) {
    try {
      await calls.identify(facts);
      return undefined;
    } catch (error) {
      const refused = calls.begin(facts);
      refused.fail(error);
      return refused;
    }
  }
  return calls.admit(facts);
}

function protocolOf(contentType: string): Protocol {
  if (contentType.startsWith("application/grpc-web")) return "grpc-web";
  return contentType.startsWith("application/grpc") ? "grpc" : "connect";
}

/** For the log: Connect has refused the request itself, before any handler ran. */
const unreadable = (): FerryError =>
  new FerryError({ code: "invalid_argument", problem: "the request cannot be read", remedy: "" });
