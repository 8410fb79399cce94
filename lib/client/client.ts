import { create, type DescMessage, type DescMethod, fromBinary, type MessageShape, toBinary } from "@bufbuild/protobuf";
import { frameMessage, type IpcMessage, MessageSplitter } from "../arrow/messages.js";
import { CapabilitiesSchema } from "../gen/ferry/v1/capabilities_pb.js";
import {
  type ExchangeRequest,
  ExchangeRequestSchema,
  type ExecuteRequest,
  ExecuteRequestSchema,
  ExecuteResponseSchema,
  ExecutorService,
  ExplainRequestSchema,
  GetCapabilitiesRequestSchema,
  type Input,
  InputSchema,
} from "../gen/ferry/v1/executor_pb.js";
import { NegotiateRequestSchema, NegotiatorService } from "../gen/ferry/v1/negotiator_pb.js";
import {
  CancelCallRequestSchema,
  GetCallRequestSchema,
  ListCallsRequestSchema,
  OperatorService,
} from "../gen/ferry/v1/operator_pb.js";
import { Health, HealthCheckResponse_ServingStatus } from "../gen/grpc/health/v1/health_pb.js";
import { inTable } from "../transport/flight-data.js";
import type { Operating } from "../transport/operating.js";
import { selectionRequest } from "../transport/selection.js";
import type { CallOptions, ExecuteEvent, Negotiating, PlanService } from "../transport/service.js";
import { cut, PIECE_BYTES } from "../transport/sizes.js";
import { type Carrier, callUnary, callUntraced, declareLimit, only } from "./call.js";
import type { ConnectOptions } from "./channel.js";
import { askAny, executeAnywhere } from "./retry.js";
import { Servers } from "./servers.js";

export interface FerryClient extends PlanService, Negotiating, Operating {
  /** Whether a server takes calls, by gRPC health. Fails if none can be reached. */
  isServing(options?: CallOptions): Promise<boolean>;
  /** Cancels the running calls and drops the connection. An idle client does not keep a process alive. */
  close(): void;
}

const { method } = ExecutorService;

/**
 * A client of an executor or a negotiator at a URL or `host:port`, or of several replicas, which it calls in turns.
 * It connects when first used, and sends a call again where that is safe.
 */
export function connect(url: string | readonly string[], options: ConnectOptions = {}): FerryClient {
  const servers = new Servers(url, options);
  const ask = <Output extends DescMessage>(
    asked: DescMethod & { readonly output: Output },
    message: Uint8Array,
    callOptions: CallOptions,
  ): Promise<MessageShape<Output>> =>
    askAny(servers, callOptions, (channel) => callUnary<Output>(channel, asked, message, callOptions));
  return {
    async getCapabilities(callOptions = {}) {
      const request = toBinary(GetCapabilitiesRequestSchema, selectionRequest(callOptions.select));
      const response = await ask(method.getCapabilities, request, callOptions);
      return response.capabilities ?? create(CapabilitiesSchema);
    },
    async explain(request, callOptions = {}) {
      const { plan, expression, producer, inputs, requireComplete } = declareLimit(request, servers.channels[0]);
      const message = create(ExplainRequestSchema, {
        plan,
        expression,
        producer,
        inputs: schemasIfLarge(inputs),
        requireComplete,
      });
      return ask(method.explain, toBinary(ExplainRequestSchema, message), callOptions);
    },
    execute(request, callOptions = {}) {
      const carrierOf = callOptions.inputs || areLarge(request.inputs) ? exchange : () => EXECUTE;
      return executeAnywhere(servers, carrierOf, request, callOptions);
    },
    negotiate(request, callOptions = {}) {
      const message = toBinary(NegotiateRequestSchema, create(NegotiateRequestSchema, request));
      return ask(NegotiatorService.method.negotiate, message, callOptions);
    },
    listConsumers: (callOptions = {}) => ask(NegotiatorService.method.listConsumers, new Uint8Array(), callOptions),
    getStatus: (callOptions = {}) => ask(OperatorService.method.getStatus, new Uint8Array(), callOptions),
    listCalls(request = {}, callOptions = {}) {
      const message = toBinary(ListCallsRequestSchema, create(ListCallsRequestSchema, request));
      return ask(OperatorService.method.listCalls, message, callOptions);
    },
    getCall(id, callOptions = {}) {
      const message = toBinary(GetCallRequestSchema, create(GetCallRequestSchema, { id }));
      return ask(OperatorService.method.getCall, message, callOptions);
    },
    cancelCall(id, callOptions = {}) {
      const message = toBinary(CancelCallRequestSchema, create(CancelCallRequestSchema, { id }));
      return ask(OperatorService.method.cancelCall, message, callOptions);
    },
    async isServing(callOptions = {}) {
      const checks = await Promise.allSettled(
        servers.channels.map((channel) => callUntraced(channel, Health.method.check, new Uint8Array(), callOptions)),
      );
      if (checks.every((check) => check.status === "rejected")) throw checks[0]?.reason;
      const { SERVING } = HealthCheckResponse_ServingStatus;
      return checks.some((check) => check.status === "fulfilled" && check.value.status === SERVING);
    },
    close: () => servers.close(),
  };
}

const areLarge = (inputs: readonly Input[]): boolean =>
  inputs.reduce((sum, input) => sum + input.arrowIpc.length, 0) > PIECE_BYTES;

/** Explain is one message and needs no rows. */
function schemasIfLarge(inputs: Input[]): Input[] {
  if (!areLarge(inputs)) return inputs;
  const schemas = new Map<string, { splitter: MessageSplitter; schema?: IpcMessage | undefined }>();
  for (const { name, arrowIpc } of inputs) {
    const entry = schemas.get(name) ?? { splitter: new MessageSplitter() };
    schemas.set(name, entry);
    entry.schema ??= inTable(name, () => entry.splitter.push(arrowIpc)[0]);
  }
  return [...schemas].map(([name, { schema }]) =>
    create(InputSchema, { name, arrowIpc: schema && frameMessage(schema) }),
  );
}

const EXECUTE: Carrier = {
  method: method.execute,
  encode: (request) => only(toBinary(ExecuteRequestSchema, request)),
  decode,
};

function exchange(streamed: AsyncIterable<Input> | undefined): Carrier {
  const message = (event: ExchangeRequest["event"]): Uint8Array =>
    toBinary(ExchangeRequestSchema, create(ExchangeRequestSchema, { event }));
  async function* encode(request: ExecuteRequest): AsyncGenerator<Uint8Array, void> {
    yield message({ case: "request", value: { ...request, inputs: [], marksEndOfInputs: true } });
    for (const inputs of [request.inputs, streamed ?? []]) {
      for await (const { name, arrowIpc } of inputs) {
        // A batch that is a little over a piece's size stays whole, which saves the server from joining it.
        for (const piece of cut(arrowIpc, arrowIpc.length < 2 * PIECE_BYTES ? Infinity : PIECE_BYTES)) {
          yield message({ case: "input", value: create(InputSchema, { name, arrowIpc: piece }) });
        }
      }
    }
    yield message({ case: "endOfInputs", value: true });
  }
  return { method: method.exchange, encode, decode };
}

/** Both calls answer with the same fields. An event that a newer server adds is skipped. */
function decode(message: Uint8Array): ExecuteEvent[] {
  const { event } = fromBinary(ExecuteResponseSchema, message);
  return event.case ? [event] : [];
}
