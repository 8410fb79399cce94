import { createServer, type IncomingHttpHeaders, type ServerHttp2Stream } from "node:http2";
import type { DescMethod } from "@bufbuild/protobuf";
import { FerryError, quoted } from "../../../base/error.js";
import { methodName } from "../../../telemetry/rpc.js";
import { deadlineExceeded, later } from "../../../transport/abort.js";
import { basicPassword } from "../../auth/credentials.js";
import type { ServiceFor } from "../../calls/bounded.js";
import type { ServerCall } from "../../calls/call.js";
import type { Calls } from "../../calls/supervisor.js";
import { createListener, type ListenOptions, SESSION_MEMORY_MB } from "../../net/listener.js";
import { listenOn, type Port } from "../../net/port.js";
import { checkBinary } from "../requests/binary.js";
import { type Body, framedMessages } from "../requests/messages.js";
import { discard, nextChunk } from "../requests/socket.js";
import { type FlightMethod, flightMethods } from "./methods.js";
import { GrpcResponse } from "./stream.js";

export interface FlightOptions extends ListenOptions {
  readonly serviceFor: ServiceFor;
  readonly calls: Calls;
  readonly maxMessageBytes: number;
}

/** The Arrow Flight port. */
export async function listenFlight(options: FlightOptions): Promise<Port> {
  const methods = new Map(flightMethods(options.serviceFor).map((one) => [`/${methodName(one.method)}`, one]));
  const server = createServer({ maxSessionMemory: SESSION_MEMORY_MB });
  options.connections.manage(server);
  server.on("stream", (stream, headers) => {
    // A stream that fails also closes, which ends its call.
    stream.on("error", () => {});
    if (stream.destroyed || stream.closed) return;
    const path = headers[":path"] ?? "";
    const method = methods.get(path);
    if (!headers["content-type"]?.startsWith("application/grpc"))
      stream.respond({ ":status": 415 }, { endStream: true });
    else if (method === undefined) new GrpcResponse(stream).end(noSuchMethod(path));
    else {
      serve({ ...options, port: port.number }, method, { stream, headers }).catch((err: unknown) => {
        options.calls.logger.debug({ err }, "a response was not delivered");
        stream.destroy();
      });
    }
  });
  const listener = createListener(options.tls, ["h2"], (socket) => server.emit("connection", socket));
  const port = await listenOn(listener, { ...options, setting: "flight-port" });
  return port;
}

const noSuchMethod = (path: string): FerryError =>
  new FerryError({
    code: "unimplemented",
    problem: `the Arrow Flight port does not have the call ${quoted(path)}`,
    remedy: "check the port: Ferry's own services are on the main one, and Flight has its own",
  });

interface Arrival {
  readonly stream: ServerHttp2Stream;
  readonly headers: IncomingHttpHeaders;
}

async function serve(
  { calls, host, port, maxMessageBytes }: FlightOptions,
  { method, answer }: FlightMethod,
  { stream, headers }: Arrival,
): Promise<void> {
  const response = new GrpcResponse(stream);
  const chunks = stream.iterator({ destroyOnReturn: false });
  const socket = stream.session?.socket;
  const call = await calls.admit({
    method,
    protocol: "flight",
    headers,
    socket,
    carrier: stream,
    server: { host, port },
  });
  response.callId = call.record.id;
  let stopTimer = (): void => {};
  try {
    call.signal.throwIfAborted();
    const timeoutMs = timeoutOf(headers["grpc-timeout"]?.toString());
    if (timeoutMs !== undefined) {
      call.deadline = Date.now() + timeoutMs;
      stopTimer = later(timeoutMs, () => call.fail(deadlineExceeded()));
    }
    if (method.name === "Handshake") offerBearer(response, headers.authorization);
    const encoding = headers["grpc-encoding"]?.toString();
    const received = messagesOf(call, method, { chunks, encoding, maxMessageBytes });
    const answers = answer(call, received, (own) => response.begin(own));
    await response.send(call.respond(answers), call.reader);
    response.end();
  } catch (error) {
    response.end(call.fail(error));
  } finally {
    stopTimer();
    void discard(chunks);
  }
}

const UNIT_MS: Readonly<Record<string, number>> = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };

function timeoutOf(header: string | undefined): number | undefined {
  if (header === undefined) return undefined;
  const [, count, unit = ""] = /^(\d+)([HMSmun])$/.exec(header) ?? [];
  if (count !== undefined) return Math.floor(Number(count) * (UNIT_MS[unit] as number));
  throw new FerryError({
    code: "invalid_argument",
    problem: `the grpc-timeout header ${quoted(header)} cannot be read`,
    remedy: "send a number and a unit, such as 30S",
  });
}

interface Incoming extends Pick<Body, "encoding" | "maxMessageBytes"> {
  readonly chunks: AsyncIterator<Uint8Array>;
}

/** The call's messages, each within the limits of its type. Nothing is read until the first is asked for. */
async function* messagesOf(
  call: ServerCall,
  { input, methodKind }: DescMethod,
  { chunks, ...body }: Incoming,
): AsyncGenerator<Uint8Array, void> {
  for await (const bytes of framedMessages({ ...body, next: () => nextChunk(call, chunks), memory: call.memory })) {
    checkBinary(input, bytes, { what: "a message" });
    const isLast = methodKind === "unary" || methodKind === "server_streaming";
    // Discard any further messages, which would fill the stream's window while the call waits.
    if (isLast) void discard(chunks);
    yield bytes;
    if (isLast) return;
  }
}

/** Flight clients log in with a password and then use the bearer token that comes back. The password is that token. */
function offerBearer(response: GrpcResponse, authorization: string | undefined): void {
  const token = basicPassword(authorization);
  if (token !== undefined && /^[!-~]*$/.test(token))
    response.begin({ authorization: `Bearer ${token || "anonymous"}` });
}
