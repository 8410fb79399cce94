// From a client's text and values to a portal.

import { modifierOf, pgTypeNamed, pgTypeOf } from "../../../../frontend/binder/pg-types.js";
import { COMMANDS, type Command, INLINE_SCRIPT_LENGTH } from "../../../../frontend/sql/commands.js";
import { runPlanning } from "../../../../workers/planning.js";
import { EXPLANATION_COLUMN } from "../../../statements/explanation.js";
import { type PlannedStatement, type SqlStatement, sqlPlanningOptions } from "../../../statements/statements.js";
import { refusal, violation } from "../sqlstate.js";
import { sqlNameOf } from "../values/parameters.js";
import type { ResultColumn } from "../wire/replies.js";
import type { Description, Portal, Prepared } from "./portals.js";
import type { Session } from "./session.js";
import { knownSetting } from "./settings.js";

/** The protocol counts them in 16 bits. */
const MAX_COLUMNS = 32_767;

export async function split({ calls }: Session, script: string): Promise<Command[]> {
  const { call, service } = await calls.current();
  const options = call.options();
  const work = (): Promise<Command[]> => runPlanning(COMMANDS, script, sqlPlanningOptions(script, options));
  // A short one takes no slot, so that ROLLBACK and CLOSE can free one while the server is full.
  return call.answer(script.length > INLINE_SCRIPT_LENGTH ? service.inSlot(work, options) : work());
}

const NEEDS_PLAN: readonly Command["kind"][] = ["query", "change", "explain", "copy", "declare"];

function statementOf(
  session: Session,
  { command, declared }: Prepared,
  values: readonly (string | null)[],
): SqlStatement | undefined {
  if (command) session.transaction.checkAllows(command);
  if (command === undefined || !NEEDS_PLAN.includes(command.kind)) return undefined;
  return {
    sql: command.sql,
    // Only a plan without values is cached.
    parameters: values.length > 0 ? values : undefined,
    parameterTypeNames: declared.map((type) => type && sqlNameOf(type)),
    session: session.facts,
    unwraps: true,
  };
}

async function plan({ calls }: Session, statement: SqlStatement): Promise<PlannedStatement> {
  const { call, statements } = await calls.current();
  const planned = await call.answer(statements.planSql(statement));
  if (planned.columns.length <= MAX_COLUMNS) return planned;
  throw refusal("54011", `the result has more than ${MAX_COLUMNS} columns`, "select fewer");
}

export function plannedColumns({ columns, parameterTypes }: PlannedStatement): ResultColumn[] {
  return columns.map(({ name, type }) => {
    const as = pgTypeOf(type);
    // The digits of a numeric may follow from those of a parameter's value.
    const mayVary = parameterTypes.length > 0 && (as.element ?? as).name === "numeric";
    return { name, type: as, modifier: mayVary ? -1 : modifierOf(type) };
  });
}

const textColumns = (...names: string[]): ResultColumn[] =>
  names.map((name) => ({ name, type: pgTypeNamed("text"), modifier: -1 }));

function columnsOf(
  { portals }: Session,
  command: Command | undefined,
  planned?: PlannedStatement,
): Description["columns"] {
  switch (command?.kind) {
    case "query":
      return planned && plannedColumns(planned);
    case "change":
      return planned && command.result === "rows" ? plannedColumns(planned) : undefined;
    case "explain":
      return textColumns(EXPLANATION_COLUMN);
    case "show":
      return command.name === "all" ? textColumns("name", "setting") : textColumns(knownSetting(command.name).name);
    case "fetch":
      return command.isMove ? undefined : portals.find(command.name)?.columns;
    default:
      return undefined;
  }
}

export async function describe(session: Session, prepared: Prepared): Promise<Description> {
  const { command, declared, description } = prepared;
  if (description) return description;
  const statement = statementOf(session, prepared, []);
  const planned = statement && (await plan(session, statement));
  const parameters =
    planned?.parameterTypes.map((type, i) => declared[i] ?? pgTypeOf(type)) ??
    declared.map((type) => type ?? pgTypeNamed("text"));
  prepared.description = { parameters, columns: columnsOf(session, command, planned) };
  return prepared.description;
}

/** A client decodes rows by the types that it was told, however long ago. */
function checkSameColumns(told: Description["columns"], now: Description["columns"]): void {
  const isSame = ({ name, type, modifier }: ResultColumn, i: number): boolean =>
    name === now?.[i]?.name && type === now[i].type && modifier === now[i].modifier;
  if (told?.length === now?.length && (told?.every(isSame) ?? true)) return;
  // Drivers know this error by its words, and prepare the statement again.
  throw refusal("0A000", "cached plan must not change result type", "prepare it again, since a table has changed");
}

export async function bind(
  session: Session,
  prepared: Prepared,
  values: readonly (string | null)[],
  formats: readonly boolean[],
): Promise<Portal> {
  const { command, declared, description } = prepared;
  const statement = statementOf(session, prepared, values);
  const planned = statement && (await plan(session, statement));
  const wanted = (planned?.parameterTypes ?? declared).length;
  if (values.length !== wanted) {
    const problem = `the statement has ${wanted} ${wanted === 1 ? "parameter" : "parameters"}, and is given ${values.length}`;
    throw refusal("08P01", problem, "bind a value for each");
  }
  const columns = columnsOf(session, command, planned);
  if (description && columns) checkSameColumns(description.columns, columns);
  if (columns && formats.length > 1 && formats.length !== columns.length)
    throw violation(`the result has ${columns.length} columns, and is given ${formats.length} formats`);
  const portal: Portal = { command, statement, columns, formats, planned };
  if (planned) {
    const { call } = await session.calls.current();
    await call.memory.take(planned.plan.length);
    void call.ended.then(() => {
      portal.planned = undefined;
    });
  }
  return portal;
}

/** The portal's plan, which is made again if the client paused after binding it. */
export async function planOf(session: Session, portal: Portal): Promise<PlannedStatement> {
  if (portal.planned) return portal.planned;
  const planned = await plan(session, portal.statement as SqlStatement);
  checkSameColumns(portal.columns, columnsOf(session, portal.command, planned));
  return planned;
}
