export { type ErrorCode, FerryError, type Reason } from "../base/error.js";
export type { Capabilities, Column, Limits, Table, WireSupport } from "../gen/ferry/v1/capabilities_pb.js";
export { CapabilitiesSchema } from "../gen/ferry/v1/capabilities_pb.js";
export type {
  Batch,
  EncodedPlan,
  ExecuteRequest,
  ExplainResponse,
  Fragment,
  Header,
  Input,
  PlanNode,
  Summary,
} from "../gen/ferry/v1/executor_pb.js";
export { EncodedPlanSchema, ExecuteRequestSchema, InputSchema } from "../gen/ferry/v1/executor_pb.js";
export type {
  Agreement,
  Consumer,
  Gap,
  ListConsumersResponse,
  NegotiateResponse,
  Replica,
} from "../gen/ferry/v1/negotiator_pb.js";
export {
  type Call,
  CallState,
  type CancelCallResponse,
  type GetCallResponse,
  type GetStatusResponse,
  type ListCallsResponse,
} from "../gen/ferry/v1/operator_pb.js";
export type { AgreedCall, AgreedFragment, AgreedSplit } from "../planner/split/agreed-split.js";
export { type CollectOptions, collectSpans, type SpanCollection } from "../telemetry/collect.js";
export type { SpanData } from "../telemetry/recording.js";
export type { Caller, Grants } from "../transport/caller.js";
export type { Operating } from "../transport/operating.js";
export type { CallOptions, ExecuteEvent, ExecuteOptions, Negotiating, PlanService } from "../transport/service.js";
export { NotStarted } from "../transport/service.js";
export type { ClientTls, ConnectOptions } from "./channel.js";
export { connect, type FerryClient } from "./client.js";
export { type EncodePlanOptions, encodePlan, type PlanSource } from "./encode-plan.js";
export { connectFlight, type FlightClient } from "./flight.js";
export { type Query, type QueryOptions, query } from "./query.js";
export type { QuerySource } from "./query-plan.js";
export type { FinishCallback, Residual } from "./query-result.js";
export { type RoundTripOptions, roundTrip } from "./round-trip.js";
export {
  type ArrowTable,
  collectResult,
  createRequest,
  type PlanResult,
  type RequestOptions,
  type RunOptions,
  runPlan,
} from "./run-plan.js";
export { type SplitOptions, splitByAgreement } from "./split-by-agreement.js";
