import { FerryError, quoted } from "../plan/error.js";
import { memoized } from "../plan/expr-walk.js";
import { Recent } from "../plan/recent.js";
import type { Caller } from "./caller.js";

/** A table as far as grants go. */
export interface Granted {
  /** Without the source id. */
  readonly name: readonly string[];
  /** For a view that a plan made: the dotted names of the tables behind it. */
  readonly madeFrom?: readonly string[] | undefined;
}

/** Takes each run of text at its first place. A regular expression would try every way to place the stars. */
function fits(text: string, pattern: string): boolean {
  if (!pattern.includes("*")) return text === pattern;
  const [first = "", ...runs] = pattern.split("*");
  const last = runs.pop() ?? "";
  let at = first.length;
  for (const run of runs) {
    const found = text.indexOf(run, at);
    if (found < 0) return false;
    at = found + run.length;
  }
  return text.startsWith(first) && text.endsWith(last) && at <= text.length - last.length;
}

/** What one caller may do at one source. With no caller, that is everything. */
export class Access {
  readonly #caller: Caller | undefined;
  readonly #sourceId: string;

  constructor(caller: Caller | undefined, sourceId: string) {
    this.#caller = caller;
    this.#sourceId = sourceId;
  }

  /** To this caller, a table that it does not see does not exist. */
  sees({ name, madeFrom = [] }: Granted): boolean {
    return [name.join("."), ...madeFrom].every((dotted) => this.#may("read", dotted));
  }

  mayChange(name: readonly string[]): boolean {
    return this.sees({ name }) && this.#may("write", name.join("."));
  }

  /** Goes by the name alone, so a refusal does not tell whether there is such a table. */
  checkChange(name: readonly string[], asWritten: readonly string[] = name): void {
    if (this.mayChange(name)) return;
    const who = this.#caller?.actsFor ?? this.#caller?.name ?? "";
    throw new FerryError({
      code: "permission_denied",
      problem: `the caller ${quoted(who)} may not create, change or drop the table ${quoted(asWritten.join("."))}`,
      remedy: "ask for grants to read and to write it",
    });
  }

  #may(action: "read" | "write", name: string): boolean {
    return (this.#caller?.grants ?? []).every((grants) => grants[action].some((entry) => this.#names(entry, name)));
  }

  /** The source id is matched on its own, or `sales*` would grant all of a source called `salesdb`. */
  #names(entry: string, name: string): boolean {
    const dot = entry.indexOf(".");
    return (
      fits(name, entry) || (dot > 0 && fits(this.#sourceId, entry.slice(0, dot)) && fits(name, entry.slice(dot + 1)))
    );
  }
}

const MAX_VIEWS = 256;

/**
 * Keeps what `narrow` makes of a catalog for each set of grants, so that equal grants get the same object and others
 * never do. `narrow` must depend on nothing of the caller but its grants.
 */
export function perGrants<Whole extends object>(
  narrow: (whole: Whole, caller: Caller) => Whole,
): (whole: Whole, caller: Caller | undefined) => Whole {
  const viewsOf = memoized((_: Whole) => new Recent<Whole>(MAX_VIEWS));
  return (whole, caller) => {
    if (caller === undefined) return whole;
    const [views, key] = [viewsOf(whole), JSON.stringify(caller.grants)];
    const view = views.get(key) ?? narrow(whole, caller);
    views.add(key, view);
    return view;
  };
}
