// The functions by which a statement asks about its server and its session.
import type { FuncCall, Node } from "libpg-query";
import { quoted } from "../../base/error.js";
import type { Zone } from "../../base/time-zone.js";
import type { Expr } from "../../plan/expr.js";
import { withNullable } from "../../plan/types.js";
import { listType } from "../binder/lists.js";
import { mistake, unsupported } from "../binder/mistakes.js";
import { constant, integer, type Operand, text } from "../binder/operand.js";
import { applyOverload, type Overload } from "../binder/signatures.js";
import { BOOLEAN, TEXT } from "../binder/types.js";
import { allAs, as } from "./ast.js";
import { SERVER_VERSION } from "./server-version.js";

/** A session, as plain data. */
export interface SqlSession {
  readonly user: string;
  readonly database: string;
  readonly processId: number;
  readonly zone: Zone;
  /** By lower-case name. */
  readonly settings: ReadonlyMap<string, string>;
}

export interface SettingChange {
  readonly name: string;
  /** Undefined for the default. */
  readonly value: string | undefined;
  /** Whether it ends with the transaction. */
  readonly isLocal: boolean;
}

const TEXT_OR_NULL = withNullable(TEXT, true);

function known(value: Expr, name: string): unknown {
  if (value.kind === "literal") return value.value;
  throw unsupported(`${name} with a computed argument`, "give a constant or a parameter");
}

/** The calls that a statement makes exactly once: the columns of a bare SELECT. */
function certainCalls(statement: Node): FuncCall[] {
  const { targetList, limitOption: _, op: __, ...clauses } = as("SelectStmt", statement) ?? {};
  if (Object.keys(clauses).length > 0) return [];
  return allAs("ResTarget", targetList).flatMap(({ val }) => as("FuncCall", val) ?? []);
}

/** Binds these functions to constants, and notes what the statement needs of its session and does to it. */
export class SessionFunctions {
  /** Whether the plan holds anything of the session other than its zone. */
  isUsed = false;
  readonly #session: SqlSession | undefined;
  readonly #certain: readonly FuncCall[];
  readonly #changes = new Map<FuncCall, SettingChange>();

  constructor(session: SqlSession | undefined, statement: Node) {
    this.#session = session;
    this.#certain = certainCalls(statement);
  }

  get changes(): SettingChange[] {
    return [...this.#changes.values()];
  }

  /** Undefined if the function is none of these. `node` is unset for one that is written without parentheses. */
  bind(name: string, args: () => readonly Operand[], node?: FuncCall): Expr | undefined {
    const overloads = this.#overloads(name, node);
    return overloads && applyOverload(name, overloads, args());
  }

  #overloads(name: string, node: FuncCall | undefined): readonly Overload<Expr>[] | undefined {
    switch (name) {
      case "version":
        return [["", () => text(`PostgreSQL ${SERVER_VERSION}`)]];
      case "current_schema":
        return [["", () => text("public")]];
      case "current_schemas": {
        const names = (all: Expr): string[] => (known(all, name) ? ["pg_catalog", "public"] : ["public"]);
        return [["boolean", (all) => constant(names(all), listType(TEXT))]];
      }
      case "current_database":
      case "current_catalog":
        return [["", () => text(this.#read(name).database)]];
      case "current_user":
      case "current_role":
      case "session_user":
      case "user":
        return [["", () => text(this.#read(name).user)]];
      case "pg_backend_pid":
        return [["", () => integer(this.#read(name).processId)]];
      case "pg_is_in_recovery":
        return [["", () => constant(false, BOOLEAN)]];
      case "pg_client_encoding":
        return [["", () => this.#setting(text("client_encoding"), false)]];
      case "current_setting":
        return [
          ["text", (setting) => this.#setting(setting, false)],
          ["text boolean", (setting, mayLack) => this.#setting(setting, known(mayLack, name) !== false)],
        ];
      case "set_config":
        return [["text text boolean", (...args) => this.#change(node as FuncCall, args)]];
      // Pools call it when they take a connection back. No statement can take a lock, so there is none to release.
      case "pg_advisory_unlock_all":
        return [["", () => text("")]];
      default:
        return undefined;
    }
  }

  #read(name: string): SqlSession {
    this.isUsed = true;
    if (this.#session) return this.#session;
    throw unsupported(
      `${name}, without a session,`,
      "ask on the PostgreSQL port; a column of that name goes in double quotes",
    );
  }

  #setting(given: Expr, mayLack: boolean): Expr {
    const { settings } = this.#read("current_setting");
    const name = known(given, "current_setting") as string | null;
    const value = name === null ? null : settings.get(name.toLowerCase());
    if (value !== undefined || mayLack) return constant(value ?? null, TEXT_OR_NULL);
    throw mistake(`the setting ${quoted(name ?? "")} does not exist`, "use one that SHOW ALL lists");
  }

  #change(node: FuncCall, args: readonly Expr[]): Expr {
    this.#read("set_config");
    if (!this.#certain.includes(node)) throw unsupported("set_config within a larger query", "select it on its own");
    const [name, value, isLocal] = args.map((arg) => known(arg, "set_config")) as [string?, string?, boolean?];
    this.#changes.set(node, { name: name ?? "", value: value ?? undefined, isLocal: isLocal === true });
    return constant(value ?? null, TEXT_OR_NULL);
  }
}
