// What a server remembers of a call's plan. Plain data of a bounded size, made once and cached with the plan.
import { createHash } from "node:crypto";
import { excerpt } from "../../base/display.js";
import type { Reason } from "../../base/error.js";
import type { Plan, Rel } from "../../plan/rel.js";
import { visitShared } from "../../plan/shared.js";
import { relText, WITH_LITERALS, WITHOUT_LITERALS } from "../../plan/text.js";
import type { Split } from "../split/split.js";
import { type ExplainedNode, explainSplit, type Reasons } from "./explain.js";

export type OutlineKind = "with literals" | "without literals";

export interface PlanOutline {
  readonly tables: readonly string[];
  readonly sources: readonly string[];
  readonly fingerprint: string;
  readonly hasResidual: boolean;
  /** An `OutlinedSplit` as JSON, whose size is known and which keeps no part of the plan in memory. */
  readonly split: string;
}

export interface OutlinedSplit {
  readonly nodes: ExplainedNode[];
  readonly reasons: Reason[];
  readonly truncated: boolean;
}

export interface OutlineOptions {
  readonly kind: OutlineKind;
  readonly split: Split;
  readonly reasons: Reasons;
  /** A table's whole name, with its source's id first if a source has it. Undefined for an input of the call. */
  readonly fullName: (name: readonly string[]) => readonly string[] | undefined;
}

const MAX_NODES = 200;
const MAX_TABLES = 100;
const MAX_NAME_LENGTH = 200;
const MAX_TEXT_LENGTH = 1000;
const FINGERPRINT_LENGTH = 16;

export function outlineOf(plan: Plan, options: OutlineOptions): PlanOutline {
  const shape = createHash("sha256");
  const tables = new Set<string>();
  const visit = (rel: Rel): boolean => {
    shape.update(`${relText(rel, WITHOUT_LITERALS).join(" ")}\n`);
    const written = "table" in rel && !(rel.kind === "read" && rel.files) ? rel.table : undefined;
    const name = written?.length && tables.size < MAX_TABLES ? options.fullName(written) : undefined;
    if (name) tables.add(excerpt(name.join("."), MAX_NAME_LENGTH));
    if (rel.kind === "ddl" && rel.view) visitShared([rel.view.rel], visit);
    return true;
  };
  visitShared(
    plan.roots.map(({ rel }) => rel),
    visit,
  );
  return {
    tables: [...tables],
    sources: sourcesOf(options.split),
    fingerprint: shape.digest("hex").slice(0, FINGERPRINT_LENGTH),
    hasResidual: !options.split.complete,
    split: JSON.stringify(outlinedSplit(options)),
  };
}

/** A fragment may read others, from other sources. */
function sourcesOf({ roots }: Split): string[] {
  const sources = new Set<string>();
  visitShared(
    roots.map(({ rel }) => rel),
    (rel) => void (rel.kind === "fragment" && sources.add(rel.source)),
  );
  return [...sources].sort();
}

function outlinedSplit({ kind, split, reasons }: OutlineOptions): OutlinedSplit {
  const hides = kind === "without literals";
  const style = hides ? WITHOUT_LITERALS : WITH_LITERALS;
  const nodes = explainSplit(split, reasons, { style, maxNodes: MAX_NODES + 1 });
  const aboutFiles = new Set(
    [...reasons.byRelation].flatMap(([rel, indexes]) =>
      rel.kind === "read" && (rel.files || rel.withheld) ? indexes : [],
    ),
  );
  const kept = (split.complete ? [] : reasons.all.slice(0, MAX_NODES)).map((reason, i) => ({
    code: reason.code,
    path: excerpt(reason.path, MAX_TEXT_LENGTH),
    message: excerpt(hides ? withoutValues(reason, aboutFiles.has(i)) : reason.message, MAX_TEXT_LENGTH),
  }));
  return {
    nodes: nodes.slice(0, MAX_NODES).map((node) => ({
      ...node,
      detail: excerpt(node.detail, MAX_TEXT_LENGTH),
      path: excerpt(node.path, MAX_TEXT_LENGTH),
      reasons: node.reasons.filter((index) => index < kept.length),
    })),
    reasons: kept,
    truncated: nodes.length > MAX_NODES,
  };
}

/** The planner's own sentences hold only names, up to a colon. What follows one may quote a value. */
function withoutValues({ code, message }: Reason, isAboutFiles: boolean): string {
  if (code === "refused_by_source") return "the source refused it";
  if (code === "not_understood") return "Ferry does not understand this part of the plan";
  if (code === "unknown_table" && isAboutFiles) return "no executor here serves these files";
  return message.split(": ", 1)[0] ?? "";
}
