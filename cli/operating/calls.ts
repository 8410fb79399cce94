import { FerryError, quoted } from "../../lib/base/error.js";
import {
  type Call,
  CancelCallResponseSchema,
  GetCallResponseSchema,
  type Instance,
  ListCallsResponseSchema,
} from "../../lib/gen/ferry/v1/operator_pb.js";
import { checkedCallId } from "../../lib/transport/call-id.js";
import { asUsage } from "../failure.js";
import { numberFlag } from "../options.js";
import { standardOutput } from "../output.js";
import { counted, grouped, printable, timed } from "../terminal.js";
import { callLines, callListLines, stateText } from "./call-text.js";
import { type Answer, answerer, askEach, headingOf, type OperatingFlags, writeAnswers } from "./replicas.js";

export type QueriesFlags = OperatingFlags & { readonly running?: boolean; readonly limit: string };

/** The most that a server lists. */
const MAX_LIMIT = 1000;

const { paint } = standardOutput;

export async function listCalls(flags: QueriesFlags): Promise<void> {
  const limit = Math.min(await numberFlag("count", "--limit", flags.limit), MAX_LIMIT);
  const request = { limit, onlyRunning: flags.running ?? false };
  const answers = await askEach(flags, (client, options) => client.listCalls(request, options));
  await writeAnswers(answers, { ...flags, schema: ListCallsResponseSchema }, (answer) => {
    const { calls, omitted } = answer.response;
    const none = flags.running ? "No call is running." : "No call is running, and none is remembered.";
    const hint = calls.length === limit && limit < MAX_LIMIT ? "; raise --limit" : "";
    return [
      headingOf(answer),
      ...(calls.length > 0 ? callListLines(calls, paint) : [none]),
      ...(omitted > 0 ? [paint("dim", `(and ${grouped(omitted)} more${hint})`)] : []),
    ];
  });
}

type Found = { readonly answeredBy?: Instance | undefined; readonly call?: Call | undefined };

/** The answers of the replicas that know the call. Fails if none does. */
function knowing<T extends Found>(id: string, answers: readonly Answer<T>[]): Answer<T>[] {
  const found = answers.filter(({ response }) => response.call);
  if (found.length > 0) return found;
  throw new FerryError({
    code: "failed_precondition",
    problem: `there is no call ${quoted(id)} that you may see at ${answers.map(answerer).join(" or ")}`,
    remedy: "find its id with ferry queries; each replica knows only its own calls, so give --server all of them",
  });
}

export async function showCall(id: string, flags: OperatingFlags): Promise<void> {
  await asUsage(() => checkedCallId(id));
  const answers = await askEach(flags, (client, options) => client.getCall(id, options));
  await writeAnswers(knowing(id, answers), { ...flags, schema: GetCallResponseSchema }, (answer) => [
    headingOf(answer),
    ...callLines(answer.response.call as Call, paint),
  ]);
}

export async function cancelCall(id: string, flags: OperatingFlags): Promise<void> {
  await asUsage(() => checkedCallId(id));
  const answers = await askEach(flags, (client, options) => client.cancelCall(id, options));
  await writeAnswers(knowing(id, answers), { ...flags, schema: CancelCallResponseSchema }, (answer) => {
    const { canceled, call } = answer.response as { canceled: number; call: Call };
    const what = canceled > 1 ? `${counted(canceled, "call")} with the id ${id}` : id;
    const outcome =
      canceled > 0
        ? `Cancelled ${what} after ${timed(call.milliseconds)}.`
        : `${id} had ended already (${stateText(call)}).`;
    return [headingOf(answer), printable(outcome)];
  });
}
