import { hostname } from "node:os";
import { create } from "@bufbuild/protobuf";
import type { ConnectRouter, HandlerContext } from "@connectrpc/connect";
import { quoted } from "../../../base/error.js";
import { PACKAGE_VERSION } from "../../../base/package.js";
import { InstanceSchema, LoadSchema, OperatorService } from "../../../gen/ferry/v1/operator_pb.js";
import { INSTANCE_ID } from "../../../telemetry/instance.js";
import { checkedCallId } from "../../../transport/call-id.js";
import { IN_DOUBT, type PlanService } from "../../../transport/service.js";
import type { Admission } from "../../calls/admission/admission.js";
import type { ServerCall } from "../../calls/call.js";
import { type CallRecord, CanceledOnRequest } from "../../calls/history/record.js";
import type { Calls } from "../../calls/supervisor.js";
import { sourceStatuses } from "../../sources.js";
import { callOf } from "./interceptor.js";

export interface OperatorOptions {
  readonly service: PlanService;
  readonly calls: Calls;
  readonly admission: Admission;
  readonly maxQueries: number;
  isReady(): boolean;
}

const DEFAULT_LISTED = 100;
const MAX_LISTED = 1000;
/** Keeps a list within what gRPC clients receive unless told otherwise. */
const MAX_LIST_BYTES = 2 * 2 ** 20;

/** Serves `ferry.v1.OperatorService`. A call that the asker may not see is treated as one that does not exist. */
export function addOperatorRoutes(router: ConnectRouter, options: OperatorOptions): void {
  const { service, calls, admission, maxQueries, isReady } = options;
  const answeredBy = create(InstanceSchema, {
    id: INSTANCE_ID,
    host: hostname(),
    service: calls.serviceName,
    release: PACKAGE_VERSION,
    started: performance.timeOrigin,
  });
  const running = (context: HandlerContext): ServerCall[] => {
    const { caller } = callOf(context);
    return calls.running().filter(({ record }) => record.isShownTo(caller));
  };
  const recent = (context: HandlerContext): CallRecord[] => {
    const { caller } = callOf(context);
    return calls.history.newestFirst().filter((record) => record.isShownTo(caller));
  };
  const find = (id: string, context: HandlerContext): CallRecord | undefined =>
    [...running(context).map(({ record }) => record), ...recent(context)].find((record) => record.id === id);

  router.service(OperatorService, {
    async getStatus(_, context) {
      const { caller } = callOf(context);
      const slots = maxQueries < 2 ** 32 ? Math.ceil(maxQueries) : 0;
      const load = create(LoadSchema, { running: admission.running, queued: admission.queued, slots });
      const own = { answeredBy, ready: isReady(), load };
      const asker = { caller: caller?.name, isOperator: caller === undefined || caller.isOperator };
      return { ...own, ...asker, ...(await sourceStatuses(service, own)), keepsLiterals: calls.keepsLiterals };
    },
    listCalls({ limit, onlyRunning }, context) {
      const queries = running(context).flatMap(({ record }) => (record.isQuery ? [record] : []));
      const all = onlyRunning ? queries : [...queries, ...recent(context)];
      let bytes = 0;
      const listed = all.slice(0, Math.min(limit || DEFAULT_LISTED, MAX_LISTED)).filter(({ summaryBytes }) => {
        bytes += summaryBytes;
        return bytes <= MAX_LIST_BYTES;
      });
      return { answeredBy, calls: listed.map((record) => record.summary()), omitted: all.length - listed.length };
    },
    getCall({ id }, context) {
      return { answeredBy, call: find(checkedCallId(id), context)?.details() };
    },
    cancelCall({ id }, context) {
      const asking = callOf(context);
      asking.note({ "ferry.canceled_id": checkedCallId(id) });
      const targets = running(context).filter(({ record }) => record.id === id);
      const who = asking.caller ? `by ${quoted(asking.caller.name)}` : "on request";
      const error = new CanceledOnRequest({
        code: "canceled",
        problem: `the call was cancelled ${who}`,
        remedy: IN_DOUBT,
      });
      for (const call of targets) call.fail(error);
      return { answeredBy, canceled: targets.length, call: (targets[0]?.record ?? find(id, context))?.summary() };
    },
  });
}
