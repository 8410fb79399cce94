// Runs checks in one way of writing plans, and keeps a finding for each claim.
import { typeName } from "../../lib/capabilities/vocabulary.js";
import { functionKey } from "../../lib/functions/definition.js";
import type { Expr, Invocation } from "../../lib/plan/expr.js";
import { visitExpr } from "../../lib/plan/expr-walk.js";
import type { Rel } from "../../lib/plan/rel.js";
import { expressionsOf, visitRel } from "../../lib/plan/uses.js";
import { type Use, usesOf } from "../../lib/planner/support/node-uses.js";
import { expressionNeed, type Need, relationNeed } from "../../lib/planner/support/obstacles.js";
import type { ForeignReader } from "../../lib/substrait/foreign.js";
import { UNASKED } from "./consumer.js";
import { type Judge, type Judgement, prepare } from "./judge.js";
import { type Feed, picksSamples, rootOf } from "./tables.js";
import { type Check, type Claim, claimId } from "./trial.js";
import { PROBED_TYPES } from "./type-checks.js";

export interface Finding {
  readonly claim: Claim;
  /** `untried`: its plans cannot be written in this way, or need something that has failed. */
  readonly status: "right" | "refused" | "wrong" | "crashed" | "hung" | "untried";
  /** Whether some trial was right, although another failed. */
  readonly wasRight?: boolean | undefined;
  /** The trial that failed. */
  readonly judgement?: Judgement | undefined;
}

/** While the consumer answers one function's plan, those of others are written. */
const LANES = 3;

const TYPE_NAMES = new Set(PROBED_TYPES.map(typeName));

/** The claims that a plan relies on. Its rows rely only on their types, and not on all that `equal` does. */
function claimsIn(root: Rel): Claim[] {
  const claims: Claim[] = [];
  const add = (section: Claim["section"], [key, ...uses]: Need): void => {
    claims.push({ section, key }, ...uses.map((use) => ({ section, key, use })));
  };
  const addUse = ([list, value]: Use): void => {
    claims.push(list === "types" ? { section: "types", key: value } : { section: "uses", key: "", use: [list, value] });
  };
  const addCall = (section: Claim["section"], { fn }: Invocation): void =>
    add(section, [functionKey(fn.extension, fn.name)]);
  const addExpr = (expr: Expr): void => {
    add("expressions", expressionNeed(expr));
    usesOf(expr).forEach(addUse);
    if (expr.kind === "call") addCall("scalar_functions", expr);
  };
  visitRel(root, (rel) => {
    if (rel.kind !== "kept") add("relations", relationNeed(rel));
    usesOf(rel).forEach(addUse);
    if (rel.kind !== "values" && !picksSamples(rel)) for (const expr of expressionsOf(rel)) visitExpr(expr, addExpr);
    return true;
  });
  return claims;
}

/** An executor hands back what the consumer refuses, so these need only be right for their first types, and never wrong. */
const mayRefuseSome = ({ section, use }: Claim): boolean =>
  section === "types" ||
  section.endsWith("functions") ||
  use?.[0] === "conversions" ||
  use?.[1] === "UNLIKE_TYPES" ||
  use?.[0] === "compared_types";

export class Examination {
  readonly findings = new Map<string, Finding>();

  constructor(
    readonly judge: Judge,
    readonly feed: Feed,
    readonly reader: ForeignReader,
    readonly onChecked: () => void,
  ) {}

  statusOf(claim: Claim): Finding["status"] | undefined {
    return this.findings.get(claimId(claim))?.status;
  }

  count(...statuses: readonly Finding["status"][]): number {
    return [...this.findings.values()].filter(({ status }) => statuses.includes(status)).length;
  }

  /** A check may rely on earlier ones, but not on another function's. */
  async run(checks: readonly Check[], feed: Feed = this.feed): Promise<void> {
    const functions = new Map<string, Check[]>();
    for (const check of checks) {
      const { section, key } = check.claim;
      if (section.endsWith("functions")) functions.set(key, [...(functions.get(key) ?? []), check]);
      else {
        await this.#runInLanes([...functions.values()], feed);
        functions.clear();
        await this.#runOne(check, feed);
      }
    }
    await this.#runInLanes([...functions.values()], feed);
  }

  async #runInLanes(groups: readonly (readonly Check[])[], feed: Feed): Promise<void> {
    const waiting = groups.values();
    const lane = async (): Promise<void> => {
      for (const group of waiting) for (const check of group) await this.#runOne(check, feed);
    };
    await Promise.all(Array.from({ length: LANES }, lane));
    // The report and the profile keep the order of the checks.
    for (const id of groups.flat().map(({ claim }) => claimId(claim))) {
      const finding = this.findings.get(id) as Finding;
      this.findings.delete(id);
      this.findings.set(id, finding);
    }
  }

  async #runOne(check: Check, feed: Feed): Promise<void> {
    const finding = this.judge.consumer.isGone ? undefined : await this.#examine(check, feed);
    this.findings.set(claimId(check.claim), { claim: check.claim, status: "untried", ...finding });
    this.onChecked();
  }

  #hasFailed(claim: Claim): boolean {
    if (claim.section === "types" && !TYPE_NAMES.has(claim.key)) return true;
    const { status = "right", wasRight } = this.findings.get(claimId(claim)) ?? {};
    // A relation or an expression whose plainest use is right still serves to try others.
    const serves =
      wasRight && (claim.section === "relations" || claim.section === "expressions") && claim.key !== "CAST";
    return status !== "right" && !serves;
  }

  /** Whether the consumer has taken no call of this function, in which case its options need no trial. */
  #lacksFunction({ section, key, use }: Claim): boolean {
    if (!section.endsWith("functions") || use === undefined || use[0] === "enum_0") return false;
    const tried = [...this.findings.values()].filter(({ claim }) => claim.key === key);
    return !tried.some(({ status }) => status === "right" || status === "wrong");
  }

  /** Stops at the first wrong answer. Undefined if none could be tried. */
  async #examine({ claim, trials }: Check, feed: Feed): Promise<Omit<Finding, "claim"> | undefined> {
    if (this.#lacksFunction(claim)) return undefined;
    const isOwn = ({ section, key }: Claim): boolean => section.endsWith("functions") && key === claim.key;
    let wasRight = false;
    let refused: Judgement | undefined;
    for (const trial of trials()) {
      const root = rootOf(trial, feed);
      if (claimsIn(root.rel).some((other) => !isOwn(other) && this.#hasFailed(other))) continue;
      const sent = prepare(trial, feed, this.reader, undefined, root);
      if (sent === undefined) continue;
      const judgement = await this.judge.judgeInParts(sent, wasRight);
      const { verdict, wanted, answer } = judgement;
      if (answer === UNASKED) return undefined;
      if (verdict === "right") wasRight = true;
      else if (verdict === "refused") {
        if (!mayRefuseSome(claim)) refused ??= judgement;
        else if (!wasRight) return { status: verdict, judgement };
      } else if (verdict !== "raised" && !wanted?.handedBack)
        return { status: verdict, wasRight, judgement: await this.judge.smallest(judgement) };
      if (this.judge.consumer.isGone) return undefined;
    }
    if (refused) return { status: "refused", wasRight, judgement: refused };
    return wasRight ? { status: "right" } : undefined;
  }
}
