import { basename } from "node:path";
import { BaseSequencer } from "vitest/node";

const LONGEST = [
  ...["bad-callers", "trino", "depth", "install", "soak", "kubernetes", "docs", "federated-corpus", "tpcds"],
  ...["foreign-engines", "probe", "duckdb-conformance", "negotiator-processes", "relations"],
];

/** Starts the longest files first, so that none runs alone at the end. A fresh clone has no timings to go by. */
export class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => {
      const name = basename(moduleId, ".test.ts");
      return LONGEST.includes(name) ? LONGEST.indexOf(name) : LONGEST.length;
    };
    const sorted = await super.sort(files);
    return sorted.sort((a, b) => a.project.name.localeCompare(b.project.name) || rank(a) - rank(b));
  }
}
