import {
  type GetStatusResponse,
  GetStatusResponseSchema,
  type Load,
  type ReplicaStatus,
} from "../../lib/gen/ferry/v1/operator_pb.js";
import { standardOutput } from "../output.js";
import { printable } from "../terminal.js";
import { type Column, columnLines } from "./columns.js";
import { type Answer, askEach, headingOf, instanceName, type OperatingFlags, writeAnswers } from "./replicas.js";

type Row = ReplicaStatus & { readonly source: string };

const loadText = ({ running, queued, slots }: Load): string =>
  `${running}${slots > 0 ? ` of ${slots}` : ""} running, ${queued} queued`;

const COLUMNS: readonly Column<Row>[] = [
  { title: "source", cell: ({ source }) => source },
  { title: "replica", cell: ({ url }) => url },
  {
    title: "health",
    cell: ({ healthy }) => (healthy ? "healthy" : "down"),
    style: ({ healthy }) => (healthy ? "green" : "red"),
  },
  { title: "engine", cell: ({ engine }) => engine },
  { title: "release", cell: ({ release }) => release },
  { title: "load", cell: ({ load }) => (load ? loadText(load) : "") },
  { title: "instance", cell: ({ instance }) => (instance ? instanceName(instance) : "") },
];

function statusLines(answer: Answer<GetStatusResponse>): string[] {
  const { answeredBy, ready, load, sources, unknown, caller, isOperator } = answer.response;
  const rows = [...sources, { id: "(unknown)", replicas: unknown }].flatMap(({ id, replicas }) =>
    replicas.map((replica) => ({ ...replica, source: id, url: replica.url || answer.url })),
  );
  const own = [`Release ${answeredBy?.release}`, ready ? "ready" : "not ready", ...(load ? [loadText(load)] : [])];
  const asker = caller && ` You are ${caller}${isOperator ? ", an operator" : ""}.`;
  const table = columnLines(rows, COLUMNS, { paint: standardOutput.paint, notesOf: ({ problem }) => [problem] });
  return [
    headingOf(answer),
    printable(`${own.join(", ")}.${asker}`),
    "",
    ...(rows.length > 0 ? table : ["It has no source."]),
  ];
}

export async function status(flags: OperatingFlags): Promise<void> {
  const answers = await askEach(flags, (client, options) => client.getStatus(options));
  await writeAnswers(answers, { ...flags, schema: GetStatusResponseSchema }, statusLines);
}
