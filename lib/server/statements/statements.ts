// From a statement, in SQL or Substrait, to the plans that the service runs.

import { setImmediate } from "node:timers/promises";
import { FerryError } from "../../base/error.js";
import { MAX_QUERY_BYTES } from "../../frontend/sql/limits.js";
import type { PlannedSql, SqlJob } from "../../frontend/sql/planning.js";
import type { Capabilities } from "../../gen/ferry/v1/capabilities_pb.js";
import { DEFAULT_PLAN_LIMITS, type PlanLimits } from "../../plan/limits.js";
import { applyNames } from "../../plan/names.js";
import { parseType } from "../../plan/type-text.js";
import type { Field } from "../../plan/types.js";
import { unlessAbsent } from "../../transport/absent.js";
import { NO_TABLES, type TableSelection } from "../../transport/selection.js";
import type { CallOptions } from "../../transport/service.js";
import { MAX_MESSAGE_BYTES } from "../../transport/sizes.js";
import { type PlanningOptions, runPlanning, sentPlan } from "../../workers/planning.js";
import type { BoundedService } from "../calls/bounded.js";
import { EXPLANATION_FIELDS, type Explain } from "./explanation.js";
import { INSPECTION, type Inspection } from "./inspect.js";
import { type BoundValue, checkCount, checkFits, readParameters } from "./parameters.js";
import { requestFor, type SentPlan } from "./request.js";

/** SQL or a binary plan, as received over any protocol. */
export interface Statement {
  readonly source:
    | { readonly case: "sql"; readonly value: string }
    | { readonly case: "plan"; readonly value: Uint8Array }
    | { readonly case: undefined; readonly value?: undefined };
  /** Of the plan: a release or a wire profile. May be empty. */
  readonly version: string;
  /** An Arrow IPC stream with one row for each run. May be empty. */
  readonly parameters: Uint8Array;
  /** Instead of `parameters`. */
  readonly rows?: BoundValue[][];
  /** Of SQL's parameters, when they are bound. One that is left out is inferred. */
  readonly parameterTypes?: readonly (string | undefined)[];
}

/** A statement, with a sample plan that gives its result's schema. */
export interface Described extends Inspection {
  /** Set for EXPLAIN. The plan is then that of the statement within. */
  readonly explain?: Explain | undefined;
  readonly sample: SentPlan;
  readonly parameterFields: readonly Field[];
}

/** A statement, with a plan for each row of its parameters. */
export interface Bound extends Inspection, Pick<Described, "explain"> {
  readonly sample: SentPlan;
  readonly runs: readonly SentPlan[];
}

/** SQL with its values and its session. The tables and extensions are the service's. */
export type SqlStatement = Omit<SqlJob, "tables" | "declared" | "searchesSchemas">;

export interface PlannedStatement extends PlannedSql {
  /** Set if it lists tables while these executors, whose tables are not known, do not answer. */
  readonly unlisted?: readonly string[] | undefined;
}

const SQL_LIMITS: PlanLimits = { ...DEFAULT_PLAN_LIMITS, maxPlanBytes: MAX_QUERY_BYTES };

export const sqlPlanningOptions = (sql: string, { signal }: CallOptions): PlanningOptions => ({
  plan: { encoding: { case: "json", value: sql }, wireProfile: "" },
  limits: SQL_LIMITS,
  signal,
});

/** The statements of one call. */
export class Statements {
  readonly #service: BoundedService;
  readonly #options: CallOptions;
  /** By selection, so that all rows of parameters are bound against the same tables. */
  readonly #catalogs = new Map<string, Promise<Capabilities>>();

  constructor(service: BoundedService, options: CallOptions) {
    this.#service = service;
    this.#options = options;
  }

  /** Needs no values for the parameters. */
  describe(statement: Statement): Promise<Described> {
    return this.#inSlot(statement, (unwraps) => this.#describe(statement, unwraps));
  }

  bind(statement: Statement): Promise<Bound> {
    return this.#inSlot(statement, (unwraps) => this.#bind(statement, unwraps));
  }

  /** Without `parameters`, each is NULL. */
  planSql(statement: SqlStatement): Promise<PlannedStatement> {
    return this.#service.inSlot(() => this.#bindSql(statement, true), this.#options);
  }

  /** `work` is told whether the statement is an EXPLAIN, whose result is text and which changes nothing. */
  #inSlot<T extends Described | Bound>({ source }: Statement, work: (unwraps: boolean) => Promise<T>): Promise<T> {
    return this.#service.inSlot(async () => {
      const explain = source.case === "sql" ? await this.#explainIn(source.value) : undefined;
      const found = await work(explain !== undefined);
      return explain ? { ...found, explain, fields: EXPLANATION_FIELDS, change: undefined } : found;
    }, this.#options);
  }

  async #explainIn(sql: string): Promise<Explain | undefined> {
    const { explainIn } = await import("../../frontend/sql/commands.js");
    return explainIn(sql, (task, text) => runPlanning(task, text, sqlPlanningOptions(text, this.#options)));
  }

  async #describe({ source, version }: Statement, unwraps: boolean): Promise<Described> {
    if (source.case === "sql") {
      const { sample, parameterFields } = await this.#planSql({ sql: source.value, unwraps }, undefined);
      return { ...(await this.inspect(sample)), sample, parameterFields };
    }
    const sample = { plan: source.value ?? new Uint8Array(), version };
    const found = await this.inspect(sample);
    return {
      ...found,
      sample,
      parameterFields: found.parameters.map(({ anchor, type }) => ({ name: `${anchor}`, type })),
    };
  }

  async #bind(statement: Statement, unwraps: boolean): Promise<Bound> {
    const { rows = readParameters(statement.parameters), parameterTypes } = statement;
    if (statement.source.case === "sql" && rows.length > 0) {
      const sql = statement.source.value;
      const runs = await this.#forEach(
        rows,
        async (values) => (await this.#planSql({ sql, unwraps, parameterTypes }, values, rows.length === 1)).sample,
      );
      const sample = runs[0] as SentPlan;
      return { ...(await this.inspect(sample)), sample, runs };
    }
    const described = await this.#describe(statement, unwraps);
    const { sample, parameters } = described;
    const runs = await this.#forEach(rows, async (values) => {
      checkCount(values, parameters.length);
      if (values.length === 0) return sample;
      const { bindPlan } = await import("./bind-plan.js");
      return { ...sample, plan: bindPlan(sample.plan, parameters, values) };
    });
    return { ...described, runs, ...(runs[0] && { sample: runs[0], parameters: [] }) };
  }

  /** The result's fields. The service is asked only where the plan alone does not tell them. */
  async fieldsOf(statement: Described | Bound): Promise<readonly Field[] | undefined> {
    return statement.fields ?? this.check(statement);
  }

  /** Fails with the reasons unless the service runs the statement. Gives the result's fields, if they can be told. */
  async check({
    sample,
    fields,
    names,
    parameters,
    explain,
  }: Described | Bound): Promise<readonly Field[] | undefined> {
    if (parameters.length > 0 || explain) return fields;
    const { header } = await this.#service.explain(requestFor(sample), this.#options);
    if (fields) return fields;
    const columns = header?.fragments[0]?.columns;
    // A user-defined type's name does not tell its Arrow type.
    if (columns === undefined || columns.some(({ type }) => type.includes("u!"))) return undefined;
    const types = columns.map(({ type }) => parseType(type));
    return applyNames(
      types,
      names.length > 0 ? names : columns.flatMap(({ name, fieldNames }) => [name, ...fieldNames]),
    );
  }

  /** Lets other calls in between rows, and stops at the size that one answer may have. */
  async #forEach(rows: BoundValue[][], plan: (values: BoundValue[]) => Promise<SentPlan>): Promise<SentPlan[]> {
    const runs: SentPlan[] = [];
    let bytes = 0;
    for (const values of rows) {
      if (runs.length > 0) await setImmediate();
      this.#options.signal?.throwIfAborted();
      const run = await plan(values);
      bytes += run.plan.length;
      if (runs.push(run) > 1 && bytes > MAX_MESSAGE_BYTES / 2) {
        const problem = `the plans for ${rows.length} rows of parameters take more than ${MAX_MESSAGE_BYTES / 2} bytes`;
        throw new FerryError({ code: "resource_exhausted", problem, remedy: "bind fewer rows at a time" });
      }
    }
    return runs;
  }

  async #planSql(
    statement: SqlStatement,
    values: readonly BoundValue[] | undefined,
    isOnlyRun = false,
  ): Promise<Pick<Described, "sample" | "parameterFields">> {
    // Without values each parameter is NULL, so that their number can be checked here.
    const parameters = values?.length ? values.map(({ value }) => value) : undefined;
    const { plan, parameterTypes } = await this.#bindSql({ ...statement, parameters }, isOnlyRun);
    const parameterFields = parameterTypes.map((type, i) => ({ name: `$${i + 1}`, type }));
    if (values) checkCount(values, parameterFields.length);
    for (const [i, value] of values?.entries() ?? []) checkFits(value, (parameterFields[i] as Field).type, i + 1);
    return { sample: { plan, version: "" }, parameterFields };
  }

  async #bindSql(statement: SqlStatement, isOnlyRun: boolean): Promise<PlannedStatement> {
    const { sql, parameters } = statement;
    this.#options.notes?.noteSql(sql);
    // The parser is WebAssembly, which a server that is sent no SQL need not load.
    const { loadSqlPlanning } = await import("../../frontend/sql/planning.js");
    const { bindable, NEEDS, withNamedTables } = await import("../../frontend/sql/named-tables.js");
    const { declaredIn } = await import("../../frontend/binder/user-functions.js");
    const planning = await loadSqlPlanning();
    const options = sqlPlanningOptions(sql, this.#options);
    let catalog: Pick<Capabilities, "tables" | "absent" | "extensions"> = { tables: [], absent: [], extensions: [] };
    const needs = await runPlanning(NEEDS, sql, options);
    return withNamedTables(needs, isOnlyRun ? parameters : [], async (select) => {
      const bind = async (): Promise<PlannedStatement> => {
        const { tables, absent, extensions } = catalog;
        const declared = await declaredIn(extensions);
        // A table that is not known may have the better claim to a bare name.
        const knowsAll = (select === undefined || select.listsOthers === true) && absent.length === 0;
        const searchesSchemas = knowsAll && statement.session !== undefined;
        const job = { ...statement, tables: bindable(tables, select), declared, searchesSchemas };
        const planned = await runPlanning(planning, job, options);
        return needs.readsCatalog && absent.length > 0 ? { ...planned, unlisted: absent } : planned;
      };
      if (select?.tables.length === 0 && !select.listsOthers) {
        try {
          return await bind();
        } catch (error) {
          // A statement without tables needs the catalog only for a function of an extension.
          if (!(error instanceof FerryError && error.code === "unimplemented")) throw error;
        }
      }
      catalog = await this.#catalog(select);
      return bind();
    }).catch((error: unknown) => Promise.reject(unlessAbsent(error, catalog)));
  }

  #catalog(select: TableSelection | undefined): Promise<Capabilities> {
    const key = JSON.stringify(select ?? null);
    const catalog = this.#catalogs.get(key) ?? this.#service.getCapabilities({ ...this.#options, select });
    this.#catalogs.set(key, catalog);
    return catalog;
  }

  /** The service's own limits are fetched only if the plan exceeds the default ones. */
  async inspect(sent: SentPlan): Promise<Inspection> {
    const plan = sentPlan(requestFor(sent));
    const within = (limits: PlanLimits): Promise<Inspection> =>
      runPlanning(INSPECTION, { plan, limits }, { plan, limits, signal: this.#options.signal });
    try {
      return await within(DEFAULT_PLAN_LIMITS);
    } catch (error) {
      if (!(error instanceof FerryError && error.code === "resource_exhausted")) throw error;
      const { limits } = await this.#service.getCapabilities({ ...this.#options, select: NO_TABLES });
      const own = { ...DEFAULT_PLAN_LIMITS };
      const keys = Object.keys(own) as (keyof PlanLimits)[];
      for (const key of keys) own[key] = Number(limits?.[key]) || own[key];
      if (keys.every((key) => own[key] <= DEFAULT_PLAN_LIMITS[key])) throw error;
      return within(own);
    }
  }
}
