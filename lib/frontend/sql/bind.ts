import { UTC } from "../../base/time-zone.js";
import type { Extension } from "../../functions/extensions/extension.js";
import type { Output } from "../../plan/rel.js";
import { parseType } from "../../plan/type-text.js";
import type { Type } from "../../plan/types.js";
import { inZone } from "../binder/session-zone.js";
import { catalogOf, type Tables, withoutExactTypes } from "../binder/tables.js";
import { UserFunctions } from "../binder/user-functions.js";
import type { Scalar } from "../binder/values.js";
import { withinStack } from "../binder/write.js";
import type { Viewpoint } from "./catalog/listing.js";
import { Catalog } from "./catalog/reads.js";
import { inQuery } from "./error.js";
import { rowNamesIn } from "./from.js";
import { declaredType, Parameters } from "./parameters.js";
import { parseStatement } from "./parse.js";
import { NO_NAMES, type Scope } from "./scope.js";
import { SessionFunctions } from "./session.js";
import { bindStatement, innerStatement } from "./statement.js";

export interface BindOptions extends Viewpoint {
  readonly tables?: Tables | undefined;
  readonly declared?: readonly Extension[] | undefined;
  /** Unset, each parameter is NULL. */
  readonly parameters?: readonly Scalar[] | undefined;
  readonly parameterTypes?: readonly (string | undefined)[] | undefined;
  /** Instead of `parameterTypes`, by PostgreSQL's internal names. */
  readonly parameterTypeNames?: readonly (string | undefined)[] | undefined;
  /** Whether to bind the statement within an EXPLAIN, a COPY or a DECLARE. */
  readonly unwraps?: boolean | undefined;
  /** The wire profile that the plan will be written for. */
  readonly to?: string | undefined;
  readonly onQuery?: Scope["onQuery"];
}

export interface BoundSql {
  readonly output: Output;
  readonly parameterTypes: Type[];
  readonly session: Pick<SessionFunctions, "isUsed" | "changes">;
}

/** From text to the typed plan. The parser's module must be loaded. */
export function bindSql(source: string, options: BindOptions): BoundSql {
  const { tables = [], to, onQuery } = options;
  const sql = source.replace(/^\uFEFF/, "");
  const declared =
    options.parameterTypeNames?.map((name) => (name ? declaredType(name) : undefined)) ??
    options.parameterTypes?.map((type) => (type ? parseType(type) : undefined));
  const written = parseStatement(sql);
  const statement = options.unwraps ? innerStatement(written) : written;
  const session = new SessionFunctions(options.session, written);
  const isForEngine = to !== undefined && !to.startsWith("substrait-");
  const visible = isForEngine ? catalogOf(tables).map(withoutExactTypes) : catalogOf(tables);
  const catalog = new Catalog(visible, options);
  const scope = {
    tables: visible,
    catalog,
    session,
    userFunctions: new UserFunctions(options.declared),
    withQueries: new Map(),
    isForEngine,
    names: NO_NAMES,
    outer: undefined,
    clause: "",
    onQuery,
  };
  return inQuery(sql, () =>
    withinStack(() => {
      const bindOnce = (): [Output, Parameters] => {
        const parameters = new Parameters(options.parameters, declared);
        const whole = { ...scope, parameters, rowNames: rowNamesIn(statement) };
        return [inZone(options.session?.zone ?? UTC, () => bindStatement(statement, whole)), parameters];
      };
      const first = bindOnce();
      const [output, parameters] = catalog.chooseRows(first[0]) ? bindOnce() : first;
      session.isUsed ||= catalog.isUsed;
      onQuery?.(output.rel);
      return { output, parameterTypes: parameters.finish(), session };
    }),
  );
}
