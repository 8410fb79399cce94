// Rewrites a typed plan into one that an engine reads with the same meaning.

import { quoted } from "../../base/error.js";
import { baseName } from "../../functions/definition.js";
import { extend, makeAggregate, makeProject } from "../../plan/build.js";
import { castCanFail, isConstant } from "../../plan/effects.js";
import {
  type Aggregation,
  type Call,
  type Cast,
  type Column,
  castTo,
  columnRef,
  type Expr,
  type Invoke,
  isExpr,
  valuesAmong,
} from "../../plan/expr.js";
import { mapChildren } from "../../plan/expr-walk.js";
import { asSent, inlined } from "../../plan/invocations.js";
import { flattenNames } from "../../plan/names.js";
import type { Aggregate, Computed, Measure, Project, Rel, Root } from "../../plan/rel.js";
import { mapInner, mapRel } from "../../plan/rel-walk.js";
import { sharedRewriter } from "../../plan/shared.js";
import { exprText } from "../../plan/text.js";
import { formatType } from "../../plan/type-text.js";
import { isNumeric, isText, sameValues, simpleType, type Type } from "../../plan/types.js";
import { habitsOf } from "../producers/index.js";
import { declaresAnd, type PlanSource, producerOf } from "../read/plan.js";
import { Inexpressible } from "../refusal.js";
import { NEWEST_RELEASE, profileName } from "../release.js";
import type { Adapting, ConsumerEngine, Spelling } from "./consumer.js";
import { sortedLast, withSortedInput } from "./sort-last.js";
import { test } from "./spell.js";

/** Arrow has one type for text. */
const plainType = (type: Type): Type => (isText(type) ? simpleType("string", type.nullable) : type);

function chosenOptions({ options }: Call, { options: honoured = {} }: Spelling): Record<string, string> | undefined {
  const chosen = options.map(({ name, preference }) => {
    const values = Object.hasOwn(honoured, name.toLowerCase()) ? honoured[name.toLowerCase()] : undefined;
    return [
      name.toLowerCase(),
      preference.map((value) => value.toUpperCase()).find((value) => values?.includes(value)),
    ];
  });
  return chosen.every(([, value]) => value !== undefined) ? Object.fromEntries(chosen) : undefined;
}

/** An engine derives a result's type by its own rules, whatever the plan declares. */
function mayDiffer(call: Call, { retypes }: Spelling): boolean {
  if (retypes !== undefined) return typeof retypes === "boolean" ? retypes : retypes(call);
  return isNumeric(call.type) && valuesAmong(call.args).some(({ type }) => !sameValues(type, call.type));
}

function describe({ fn, args, options }: Call): string {
  const details = [
    ...args.flatMap((arg) => (arg.kind === "enum" ? arg.value : [])),
    ...options.map(({ name, preference }) => `${name}=${preference.join("|")}`),
  ];
  return `the function ${quoted(fn.name)}${details.length > 0 ? ` with ${details.join(", ")}` : ""} on these arguments`;
}

/** Replaces the outermost parts that `moves` picks by columns, and adds those to `moved`. */
function lift(expr: Expr, moves: (expr: Expr) => boolean, moved: Computed[], { newColumn }: Adapting): Expr {
  const visit = (part: Expr): Expr => {
    if (!moves(part)) return mapChildren(part, visit);
    const known = moved.find((item) => item.expr === part)?.column;
    const column = known ?? newColumn(part);
    if (known === undefined) moved.push({ column, expr: part });
    return columnRef(column, part.path);
  };
  return visit(expr);
}

/** Computes a relation's expressions in a projection below it, for an engine that takes only columns there. */
export function overColumns(rel: Rel, adapting: Adapting): Rel {
  const moved: Computed[] = [];
  const plain = mapRel(rel, { expr: (expr) => lift(expr, ({ kind }) => kind !== "column", moved, adapting) });
  return mapRel(plain, { input: (input) => extend({ path: rel.path }, input, moved) });
}

/** An engine names a measure after its function and its columns, and fails on two of one name. */
function samePlainMeasure(a: Measure, b: Measure): boolean {
  const spelt = ({ call: { fn, args, distinct, sorts }, filter }: Measure): string | undefined => {
    const ids = args.flatMap((arg) => (arg.kind === "column" ? arg.column.id : []));
    return filter || sorts.length > 0 || ids.length < args.length ? undefined : `${fn.name} ${distinct} ${ids}`;
  };
  return spelt(a) !== undefined && spelt(a) === spelt(b);
}

class Adapter {
  readonly #spelt = new WeakMap<Expr, Expr>();

  constructor(
    readonly engine: ConsumerEngine,
    readonly adapting: Adapting,
    readonly source: PlanSource,
  ) {}

  get #isProducer(): boolean {
    const { producer } = this.engine;
    return producer !== undefined && habitsOf(producer) === habitsOf(producerOf(this.source));
  }

  /** A producer's own function goes back to it by name. Another engine gets what the function means. */
  #producersFunction(expr: Invoke, sent: Expr): Expr {
    if (this.#isProducer) return this.#asSent(sent, expr);
    return this.expr(inlined(expr) ?? this.adapting.refuse(expr.path, `an equal of ${exprText(sent)}`));
  }

  /** Only the arguments and constants are adapted: the rest is in the engine's own terms already. */
  #asSent(sent: Expr, invoke: Invoke): Expr {
    const adapted = (part: Expr): Expr => (isConstant(part) ? this.expr(part) : mapChildren(part, adapted));
    return asSent({ ...invoke, args: invoke.args.map((arg) => this.expr(arg)) }, mapChildren(sent, adapted));
  }

  /** `rewritten` is set if the call is already the result of its spelling's `exactly`. */
  #call(call: Call, rewritten: boolean): Expr {
    const { exact, refuse } = this.adapting;
    if (call.traits === undefined) {
      // An unknown function is allowed if this same engine produced the plan.
      if (exact && !(this.#isProducer && call.fn.extension === ""))
        refuse(call.path, `the function ${quoted(call.fn.name)}`);
      return mapChildren(call, (child) => this.expr(child));
    }
    const { name } = call.fn;
    const { calls, ownCalls } = this.engine;
    const spelling = calls.get(baseName(name)) ?? (exact ? undefined : ownCalls?.get(baseName(name)));
    const takes = !exact || (spelling?.takes?.test(name.slice(name.indexOf(":") + 1)) ?? true);
    const chosen = spelling && takes ? chosenOptions(call, spelling) : undefined;
    const instead = exact && chosen && !rewritten ? spelling?.exactly?.(call) : undefined;
    if (instead)
      return instead.kind === "call" && instead.fn === call.fn ? this.#call(instead, true) : this.expr(instead);
    const args = call.args.map((arg) => (isExpr(arg) ? this.expr(arg) : arg));
    const inner = { ...mapChildren(call, (child) => this.expr(child)), args } as Call;
    const written = chosen && spelling?.write(inner, chosen);
    if (!spelling || !written) return exact ? refuse(call.path, describe(call)) : inner;
    return exact && mayDiffer(call, spelling) ? this.#cast(castTo(written, plainType(call.type)), true) : written;
  }

  #cast(cast: Cast, retyped: boolean): Expr {
    return (this.adapting.exact && this.engine.runs?.convert?.(cast, retyped)) || cast;
  }

  #exactly(expr: Expr): Expr {
    const { runs } = this.engine;
    const { refuse } = this.adapting;
    const { type, path } = expr;
    if (type.kind !== "unknown" && (type.variation || !runs?.type(type))) refuse(path, `the type ${formatType(type)}`);
    if (expr.kind === "cast") {
      const from = expr.input.type;
      const to = type;
      const what = `a cast from ${formatType(from)} to ${formatType(to)}`;
      if (expr.onFailure === "RETURN_NULL" && castCanFail(from, to)) refuse(path, `${what} that gives NULL on failure`);
      if (!runs?.cast(expr)) refuse(path, `${what} with the same result`);
      if (isText(to) && expr.input.kind === "literal") return { ...expr.input, type: plainType(type) };
      return { ...expr, type: plainType(type), onFailure: "THROW_EXCEPTION" };
    }
    const lacking = expr.kind === "call" ? undefined : runs?.lacks(expr);
    if (lacking) refuse(path, lacking);
    return expr.kind === "literal" ? { ...expr, type: plainType(type) } : expr;
  }

  expr(sent: Expr): Expr {
    const spelt = this.#spelt.get(sent) ?? this.engine.restore?.(sent, (part) => this.expr(part)) ?? this.#spell(sent);
    this.#spelt.set(sent, spelt);
    return spelt;
  }

  #spell(sent: Expr): Expr {
    if (sent.kind === "invoke" && sent.sent) return this.#producersFunction(sent, sent.sent);
    const expr = this.adapting.exact ? this.#exactly(sent) : sent;
    const isCall = expr.kind === "call" || expr.kind === "window";
    const spelt = isCall ? this.#call(expr as Call, false) : mapChildren(expr, (child) => this.expr(child));
    return expr.kind === "cast" ? this.#cast(spelt as Cast, false) : spelt;
  }

  /** A measure may become an expression of several, which then stands in a projection above. */
  #aggregate(rel: Aggregate): Rel {
    const measures: Measure[] = [];
    const results: Computed[] = [];
    const repeats: Computed[] = [];
    for (const { column, call, filter: sent } of rel.measures) {
      const filter = sent && this.expr(sent);
      const sorts = call.sorts.map((key) => ({ ...key, expr: this.expr(key.expr) }));
      const spelt = this.expr({ ...call, sorts, kind: "call" } as Call);
      const parts: Computed[] = [];
      const isMeasure = (part: Expr): boolean => "phase" in part;
      if (isMeasure(spelt)) parts.push({ column, expr: spelt });
      else results.push({ column, expr: lift(spelt, isMeasure, parts, this.adapting) });
      for (const part of parts) {
        const measure = { column: part.column, call: part.expr as Aggregation, filter };
        const earlier = this.adapting.exact ? measures.find((other) => samePlainMeasure(other, measure)) : undefined;
        if (earlier) repeats.push({ column: part.column, expr: columnRef(earlier.column, call.path) });
        else measures.push(measure);
      }
    }
    const keys = rel.keys.map((key) => ({ ...key, expr: this.expr(key.expr) }));
    const aggregate = makeAggregate(rel, { ...rel, keys, measures });
    const plain = this.adapting.exact
      ? extend({ path: rel.path }, overColumns(aggregate, this.adapting), repeats)
      : aggregate;
    return results.length > 0 ? makeProject({ path: rel.path }, plain, results, rel.output) : plain;
  }

  /** A window function must be a whole expression of its projection. */
  #project(rel: Project): Rel {
    const windows: Computed[] = [];
    const computed = rel.computed.map(({ column, expr: sent }) => {
      const expr = this.expr(sent);
      const isWindow = ({ kind }: Expr): boolean => kind === "window";
      return { column, expr: isWindow(expr) ? expr : lift(expr, isWindow, windows, this.adapting) };
    });
    return makeProject(rel, extend({ path: rel.path }, rel.input, windows), computed, rel.output);
  }

  /**
   * Declares all columns nullable: that accepts any table, and an engine rejects a table whose schema does not match.
   */
  #columns(columns: readonly Column[], { path }: Rel): Column[] {
    return columns.map((column) => {
      if (column.type.kind === "unknown") {
        const problem = "the plan gives no types for this table, and the engine needs them";
        throw new Inexpressible(path, problem, "give the table with --data, or in the option tables");
      }
      return { ...column, type: { ...plainType(column.type), nullable: true } };
    });
  }

  rel(rel: Rel): Rel {
    const { exact } = this.adapting;
    if (rel.kind === "aggregate") return this.#aggregate(rel);
    if (rel.kind === "project") return this.#project(rel);
    if (exact && rel.kind === "read") return { ...rel, schema: this.#columns(rel.schema, rel) };
    if (rel.kind === "fragment") return exact ? { ...rel, output: this.#columns(rel.output, rel) } : rel;
    const [first, ...more] = rel.kind === "filter" || rel.kind === "join" ? rel.conditions : [];
    const joins = first && more.length > 0 && (exact || (this.engine.ignoresReadFilters && declaresAnd(this.source)));
    const whole = joins ? ({ ...rel, conditions: [test("and:bool", first, ...more)] } as Rel) : rel;
    return mapRel(whole, { expr: (expr) => this.expr(expr) });
  }
}

/** Applies `rewrite` to each relation that will be written, inputs first. */
export function bottomUp(rewrite: (rel: Rel) => Rel): (rel: Rel) => Rel {
  const shared = sharedRewriter(({ rel }) => visit(rel));
  const visit = (rel: Rel): Rel =>
    rel.kind === "reference" ? shared(rel) : rewrite(rel.kind === "fragment" ? rel : mapInner(rel, visit));
  return visit;
}

export const withSortsLast = (result: Rel): Rel => sortedLast(bottomUp(withSortedInput)(result));

export interface Adaptation extends Omit<Adapting, "refuse"> {
  readonly engine: ConsumerEngine;
  /** The engine's profile, for messages. */
  readonly name: string;
  readonly source: PlanSource;
}

/** Engines identify columns by name, so a result's names must be distinct. */
function distinctNames(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let i = 2; taken.has(free); i++) free = `${name}_${i}`;
    taken.add(free);
    return free;
  });
}

/** A root's names without those of nested fields. */
function columnNames(names: readonly string[], columns: readonly Column[]): string[] {
  let next = 0;
  return columns.map((column) => {
    const name = names[next] ?? column.name;
    next += flattenNames([column]).length;
    return name;
  });
}

export function adaptRoots(
  roots: readonly Root[],
  { engine, name, source, exact, release, newColumn }: Adaptation,
): Root[] {
  const refuse: Adapting["refuse"] = (path, lacking) => {
    const remedy = `rewrite that part, or write for a reader that has it, such as ${profileName(NEWEST_RELEASE)}`;
    throw new Inexpressible(path, `${name} does not have ${lacking}`, remedy);
  };
  const adapting = { exact, release, newColumn, refuse };
  const adapter = new Adapter(engine, adapting, source);
  if (exact && roots[1]) refuse(roots[1].path, "plans with several results");
  const reshape = bottomUp((rel) => {
    if (exact && rel.kind === "kept")
      refuse(
        rel.obstacle?.path ?? rel.path,
        `this ${rel.label} relation: ${rel.obstacle?.message ?? "it is not understood"}`,
      );
    return engine.reshape?.(rel, adapting) ?? rel;
  });
  const spell = bottomUp((rel) => adapter.rel(rel));
  const finish = bottomUp((rel) => (exact && engine.finish?.(rel, adapting)) || rel);
  const ordered = (rel: Rel): Rel => (exact && engine.losesOrder ? withSortsLast(rel) : rel);
  const namesOf = ({ names, columns }: Root): Root["names"] =>
    exact && names ? distinctNames(engine.namesOnlyColumns ? columnNames(names, columns) : names) : names;
  return roots.map((root) => ({ ...root, rel: finish(spell(reshape(ordered(root.rel)))), names: namesOf(root) }));
}
