// Runs a portal: its rows go to the client, and the result is the tag that says what was done.
import { valueGetter } from "../../../../arrow/values.js";
import { FerryError, quoted } from "../../../../base/error.js";
import type { Command } from "../../../../frontend/sql/commands.js";
import type { ExecuteRequest } from "../../../../gen/ferry/v1/executor_pb.js";
import { IN_DOUBT, NotStarted } from "../../../../transport/service.js";
import { explanationOf } from "../../../statements/explanation.js";
import { requestFor } from "../../../statements/request.js";
import type { PlannedStatement } from "../../../statements/statements.js";
import { refusal, StateError } from "../sqlstate.js";
import { copyOf } from "../values/copy.js";
import { NO_OUTPUT, type RowFormat, valueRows } from "../values/rows.js";
import { reply } from "../wire/replies.js";
import { control } from "./control.js";
import { KNOWN_SETTINGS } from "./known-settings.js";
import type { Portal } from "./portals.js";
import { plannedColumns, planOf } from "./prepare.js";
import { batchesOf, Result } from "./result.js";
import type { Session } from "./session.js";

export interface Run {
  /** The most rows to send now. */
  readonly limit: number;
  /** Whether the client's transaction ends right after this statement, so that nothing can ask to undo it. */
  isCommittedNext(): Promise<boolean> | boolean;
}

type Of<Kind extends Command["kind"]> = Command & { readonly kind: Kind };

const ALL = Number.POSITIVE_INFINITY;

const requestOf = (planned: PlannedStatement): ExecuteRequest => requestFor({ ...planned, version: "" });

async function start(session: Session, planned: PlannedStatement): Promise<Result> {
  for (const change of planned.settingChanges) session.settings.change(change);
  if (planned.unlisted) {
    const problem = `the catalog lacks the tables of ${planned.unlisted.join(", ")}, from which there is no answer`;
    session.warn(refusal("01000", problem, "ask again when they are back"));
  }
  const work = await session.calls.current();
  session.calls.handOver();
  return new Result(batchesOf(work, requestOf(planned)), work.call);
}

async function send({ calls, out }: Session, result: Result, format: RowFormat, limit: number): Promise<number> {
  calls.sending = result.call;
  try {
    return await result.send(out, format, limit);
  } finally {
    calls.sending = undefined;
  }
}

const dataRows = ({ settings }: Session, { columns = [], formats }: Portal): RowFormat =>
  valueRows("D", columns, formats, settings.zone);

async function resultOf(session: Session, portal: Portal, command: Command): Promise<Result> {
  const { settings, calls } = session;
  if (command.kind === "show") {
    if (command.name !== "all") return Result.ofText([settings.get(command.name)]);
    const names = [...KNOWN_SETTINGS.values()].map(({ name }) => name);
    return Result.ofText(names, [...settings.all.values()]);
  }
  const planned = await planOf(session, portal);
  if (command.kind !== "explain") return start(session, planned);
  const { call, service } = await calls.current();
  return Result.ofText(await call.answer(explanationOf(service, call.options(), requestOf(planned), command)));
}

async function query(session: Session, portal: Portal, command: Command, limit: number): Promise<string | undefined> {
  portal.result ??= await resultOf(session, portal, command);
  const rows = await send(session, portal.result, dataRows(session, portal), limit);
  if (rows === limit) return undefined;
  return command.kind === "show" || command.kind === "explain" ? command.kind.toUpperCase() : `SELECT ${rows}`;
}

async function change(session: Session, portal: Portal, command: Of<"change">, run: Run): Promise<string | undefined> {
  session.transaction.checkWritable();
  if (!(await run.isCommittedNext())) {
    const where = session.transaction.isOpen ? "is in a transaction block" : "has other statements after it";
    const problem = `the write ${where}, and Ferry commits each write at once, so a rollback could not undo it`;
    throw refusal("25001", problem, "turn on autocommit, and send each write on its own");
  }
  const result = await start(session, await planOf(session, portal));
  try {
    return await finishChange(session, portal, command, result, run.limit);
  } catch (error) {
    if (!(error instanceof FerryError && result.call?.hasRun && mayHaveWritten(error))) throw error;
    // Any other state would tell the client that nothing has changed.
    throw new StateError("40003", { ...error.facts, remedy: IN_DOUBT });
  }
}

/** Whether the error came from outside the write, which may have been committed by then. */
const mayHaveWritten = (error: FerryError): boolean =>
  error instanceof StateError ||
  (!(error instanceof NotStarted) &&
    /^(canceled|deadline_exceeded|resource_exhausted|unavailable|internal)$/.test(error.code));

async function finishChange(
  session: Session,
  portal: Portal,
  command: Of<"change">,
  result: Result,
  limit: number,
): Promise<string | undefined> {
  if (command.result === "rows") {
    const sent = await send(session, result, dataRows(session, portal), limit);
    // The write must run to its end, even if its rows are not wanted.
    return (await send(session, result, NO_OUTPUT, ALL)) > 0 ? undefined : `${command.tag} ${sent}`;
  }
  let count: unknown = 0;
  const readCount: RowFormat = ({ columns: [first] }) => {
    count = first && valueGetter(first.type, first.column)(0);
    return () => {};
  };
  await send(session, result, readCount, ALL);
  return command.result === "count" ? `${command.tag} ${count}` : command.tag;
}

async function copy(session: Session, portal: Portal, { options }: Of<"copy">): Promise<string> {
  const { out, settings } = session;
  const planned = await planOf(session, portal);
  const { begin, rows, end, formulas } = copyOf(options, plannedColumns(planned), settings.zone);
  const result = await start(session, planned);
  // Waits for the first row, so that a query that fails at once leaves no header in the client's file.
  await send(session, result, NO_OUTPUT, 0);
  begin(out);
  const count = await send(session, result, rows, ALL);
  end(out);
  reply(out, "copyDone");
  if (formulas?.count) {
    const problem = `a spreadsheet would run ${formulas.count} of the cells as a formula`;
    const remedy = "import the columns as text, or export with ferry sql, which puts an apostrophe before such cells";
    session.warn(refusal("01000", problem, remedy));
  }
  return `COPY ${count}`;
}

async function declare(session: Session, portal: Portal, { name, sql, offset }: Of<"declare">): Promise<string> {
  session.transaction.checkOpen("DECLARE CURSOR");
  const planned = await planOf(session, portal);
  const command = { kind: "query", sql, offset } as const;
  const cursor: Portal = { command, statement: undefined, columns: plannedColumns(planned), formats: [] };
  session.portals.add(name, cursor);
  try {
    cursor.result = await start(session, planned);
    // A cursor has the rows of when it was declared.
    await send(session, cursor.result, NO_OUTPUT, 0);
  } catch (error) {
    session.portals.close(name);
    throw error;
  }
  return "DECLARE CURSOR";
}

async function fetch(session: Session, portal: Portal, command: Of<"fetch">, limit: number): Promise<string> {
  const { name, count, isMove } = command;
  const cursor = session.portals.get(name);
  if (cursor.command?.kind !== "query" || (!isMove && cursor.columns !== portal.columns))
    throw refusal("55000", `the portal ${quoted(name)} cannot be fetched from`, "use a cursor that DECLARE made");
  if (limit < count && !isMove)
    throw refusal("0A000", "a FETCH of more rows than the client takes at once is not supported", "fetch fewer");
  cursor.result ??= await resultOf(session, cursor, cursor.command);
  const rows = await send(session, cursor.result, isMove ? NO_OUTPUT : dataRows(session, portal), count);
  return `${isMove ? "MOVE" : "FETCH"} ${rows}`;
}

/** Undefined if the limit was reached, and the portal is suspended. */
export async function runPortal(
  session: Session,
  portal: Portal,
  command: Command,
  run: Run,
): Promise<string | undefined> {
  session.transaction.checkAllows(command);
  if (command.kind === "query" || command.kind === "show" || command.kind === "explain")
    return query(session, portal, command, run.limit);
  if (portal.hasRun) throw refusal("55000", "the portal has run already", "bind the statement again");
  portal.hasRun = true;
  switch (command.kind) {
    case "change":
      return change(session, portal, command, run);
    case "copy":
      return copy(session, portal, command);
    case "declare":
      return declare(session, portal, { ...command, kind: "declare" });
    case "fetch":
      return fetch(session, portal, command, run.limit);
    default:
      return control(session, command);
  }
}
