// Status and history belong to one process, so these commands ask every server that they are given.
import { type DescMessage, type MessageShape, toJsonString } from "@bufbuild/protobuf";
import { FerryError } from "../../lib/base/error.js";
import { connect, type FerryClient } from "../../lib/client/client.js";
import type { Instance } from "../../lib/gen/ferry/v1/operator_pb.js";
import type { CallOptions } from "../../lib/transport/service.js";
import { type ConnectionFlags, connectOptions } from "../connection.js";
import { asUsage, reportFailure } from "../failure.js";
import { catchInterrupts } from "../interrupt.js";
import { numberFlag } from "../options.js";
import { standardOutput } from "../output.js";
import { printable, printableLines } from "../terminal.js";

export type OperatingFlags = ConnectionFlags & {
  readonly server: string;
  readonly format: "table" | "json";
  readonly timeout: string;
};

export interface Answer<T> {
  readonly url: string;
  readonly response: T;
}

/** A server that fails is reported, and fails the command, but the others' answers are still given. */
export async function askEach<T>(
  flags: OperatingFlags,
  ask: (client: FerryClient, options: CallOptions) => Promise<T>,
): Promise<Answer<T>[]> {
  const urls = flags.server.split(",").map((url) => url.trim());
  const connection = await asUsage(() => connectOptions(urls, flags, process.env));
  const clients = await asUsage(() => urls.map((url) => connect(url, { ...connection, retryMs: 0 })));
  const deadline = Date.now() + (await numberFlag("duration", "--timeout", flags.timeout));
  const signal = catchInterrupts();
  const outcomes = await Promise.allSettled(clients.map((client) => ask(client, { signal, deadline })));
  for (const client of clients) client.close();
  signal.throwIfAborted();
  const answers: Answer<T>[] = [];
  const failures: unknown[] = [];
  for (const [i, outcome] of outcomes.entries()) {
    const url = urls[i] as string;
    if (outcome.status === "fulfilled") answers.push({ url, response: outcome.value });
    else failures.push(failureAt(url, outcome.reason));
  }
  const last = answers.length === 0 ? failures.pop() : undefined;
  for (const failure of failures) process.exitCode = reportFailure(failure);
  if (last !== undefined) throw last;
  return answers;
}

function failureAt(url: string, error: unknown): unknown {
  if (!(error instanceof FerryError)) return error;
  if (error.code === "deadline_exceeded") {
    const remedy = "check that it runs and is not frozen, or raise --timeout";
    return new FerryError({ code: error.code, problem: `the server at ${url} did not answer in time`, remedy });
  }
  if (error.code !== "unimplemented") return error;
  return new FerryError({ ...error.facts, remedy: "name the main port of a server of this release or a later one" });
}

const SHORT_ID_LENGTH = 8;

export const instanceName = ({ id, host }: Instance): string => `${id.slice(0, SHORT_ID_LENGTH)} on ${host}`;

/** Which replica answered. One address may stand for several. */
export function answerer({ url, response }: Answer<{ readonly answeredBy?: Instance | undefined }>): string {
  const { answeredBy } = response;
  return answeredBy ? `${answeredBy.service} ${instanceName(answeredBy)} (${url})` : url;
}

export const headingOf = (answer: Parameters<typeof answerer>[0]): string =>
  standardOutput.paint("dim", printable(`Answered by ${answerer(answer)}`));

export const jsonOf = <Schema extends DescMessage>(schema: Schema, message: MessageShape<Schema>): string =>
  printableLines(toJsonString(schema, message, { prettySpaces: 2, alwaysEmitImplicit: true }));

/** As JSON, each answer is one object: the response of its RPC. */
export async function writeAnswers<Schema extends DescMessage>(
  answers: readonly Answer<MessageShape<Schema>>[],
  { format, schema }: Pick<OperatingFlags, "format"> & { readonly schema: Schema },
  linesOf: (answer: Answer<MessageShape<Schema>>) => string[],
): Promise<void> {
  const texts = answers.map((answer) =>
    format === "json" ? jsonOf(schema, answer.response) : linesOf(answer).join("\n"),
  );
  await standardOutput.write(`${texts.join(format === "json" ? "\n" : "\n\n")}\n`);
}
