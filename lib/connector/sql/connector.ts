// Builds a connector from a SQL flavor and a driver.

import { type ErrorFacts, FerryError } from "../../base/error.js";
import { registryWith } from "../../functions/extensions/registry.js";
import { changesData } from "../../plan/effects.js";
import type { Connector, ConnectorOptions, Session, SessionWrites, Source } from "../connector.js";
import { advertise } from "./capabilities.js";
import { Compilation } from "./compilation.js";
import { type CompiledFragment, compileFragment } from "./compile.js";
import { type Change, RaisedError, type SqlDatabase, type SqlSession, type SqlTable } from "./driver.js";
import { has, type SqlFlavor } from "./flavor.js";
import { InlineInputs } from "./inline-inputs.js";
import { functionTableWith } from "./render-call.js";
import { checkTemplates } from "./template-check.js";

export interface SqlDriver<Config> extends Pick<Connector, "module" | "settings"> {
  open(options: ConnectorOptions<Config>): Promise<SqlDatabase>;
}

export interface SqlProgram extends CompiledFragment {
  /** The errors that the SQL can raise, by number. */
  readonly errors: readonly ErrorFacts[];
  /** Applied after the statements of all the call's programs, in the same transaction. */
  readonly change: Change | undefined;
}

export function sqlConnector<Config>(
  flavor: SqlFlavor,
  { module, settings, open }: SqlDriver<Config>,
): Connector<SqlTable, SqlProgram, Config> {
  return {
    name: flavor.name,
    module,
    settings,
    capabilities: ({ writable, extensions }) =>
      advertise(flavor, functionTableWith(flavor, extensions), {
        // A write stages its rows in a temporary table.
        writable: writable && has(flavor, "temporary tables"),
        types: registryWith(extensions).types,
      }),
    compile(cuts, site, { ordered, extensions, newColumn }) {
      const c = new Compilation(flavor, functionTableWith(flavor, extensions), site, newColumn);
      const options = { ordered, stored: cuts.some(({ rel }) => changesData(rel)) };
      const fragments = cuts.map((cut) => compileFragment(c, cut, options));
      return fragments.map((fragment) => ({ ...fragment, errors: c.errors, change: c.change }));
    },
    async open(options) {
      const engine = await open(options);
      await checkTemplates(engine, flavor, options.extensions).catch(async (error: unknown) => {
        await engine.close();
        throw error;
      });
      return sourceOf(engine, flavor);
    },
  };
}

const sourceOf = (engine: SqlDatabase, flavor: SqlFlavor): Source<SqlTable, SqlProgram> => ({
  get software() {
    return engine.software;
  },
  maxSessions: engine.maxSessions,
  tables: () => engine.tables(),
  lookup: engine.lookup,
  check: engine.check?.bind(engine),
  session: async (signal, access) => sessionOf(await engine.session(signal, access), flavor),
  close: () => engine.close(),
});

/** Looks up the path, cause and remedy of an error that the SQL raised by number. */
function explained(error: unknown, errors: readonly ErrorFacts[]): unknown {
  const facts = error instanceof RaisedError ? errors[error.index] : undefined;
  return facts ? new FerryError(facts) : error;
}

function sessionOf(session: SqlSession, flavor: SqlFlavor): Session<SqlTable, SqlProgram> {
  const { addInput, finishInputs, openFiles, hold } = session;
  const { textRows } = flavor;
  const inline = textRows?.inputs && new InlineInputs(flavor, textRows, textRows.inputs);
  const served = (tables: readonly SqlTable[]): readonly SqlTable[] => tables.filter((table) => !inline?.has(table));
  return {
    async *execute({ statements, sql, anyOrder, needsStatistics, snapshots, errors }, result) {
      try {
        for (const statement of statements) await session.run(statement, snapshots, needsStatistics);
        const whole = inline?.complete(sql, snapshots) ?? sql;
        yield* session.query({ ...result, sql: whole, anyOrder, needsStatistics, snapshots });
      } catch (error) {
        throw explained(error, errors);
      }
    },
    close: () => session.close(),
    hold: hold && ((tables, options) => hold.call(session, served(tables), options)),
    blocksOthers: session.blocksOthers?.bind(session),
    inputs: inline ?? (addInput && finishInputs && { add: addInput.bind(session), finish: finishInputs.bind(session) }),
    files: openFiles && { open: openFiles.bind(session), openIceberg: session.openIceberg?.bind(session) },
    writes: writesOf(session),
  };
}

function writesOf(session: SqlSession): SessionWrites<SqlTable, SqlProgram> | undefined {
  const { transaction, write } = session;
  if (!transaction || !write) return undefined;
  return {
    transaction: transaction.bind(session),
    async apply(programs) {
      const { change, errors = [] } = programs[0] ?? {};
      try {
        for (const { statements, snapshots, needsStatistics } of programs) {
          for (const statement of statements) await session.run(statement, snapshots, needsStatistics);
        }
        const rows = change ? await write.call(session, change) : 0;
        return { rows, results: programs.map((program) => ({ ...program, statements: [], snapshots: [] })) };
      } catch (error) {
        throw explained(error, errors);
      }
    },
  };
}
