// Where a command's plan comes from: a file, or SQL that is planned against the target's tables.

import type { Command } from "commander";
import type { WriteOptions } from "../lib/frontend/sql/index.js";
import type { Capabilities, Table } from "../lib/gen/ferry/v1/capabilities_pb.js";
import type { EncodedPlan } from "../lib/gen/ferry/v1/executor_pb.js";
import type { Explain } from "../lib/server/statements/explanation.js";
import type { CallOptions, CapabilitiesOptions } from "../lib/transport/service.js";
import { UsageError } from "./failure.js";
import type { TargetFlags } from "./options.js";
import type { EmbeddedConfig, Target } from "./target.js";
import { noteTyping } from "./terminal.js";

export interface InputPlan {
  readonly plan: EncodedPlan;
  /** Set for EXPLAIN. The plan is then that of the statement within. */
  readonly explain?: Explain | undefined;
}

/** Two steps: first read the input, so that a mistake is reported before an engine starts; then produce the plan. */
export type PlanInput = (config: EmbeddedConfig) => Promise<(service: Target, call: CallOptions) => Promise<InputPlan>>;

export type SqlFlags = TargetFlags & { readonly param?: string[] };

export const planFileInput =
  (file: string, wireProfile: string | undefined): PlanInput =>
  async ({ maxPlanBytes }) => {
    const { readPlanFile } = await import("./plan-file.js");
    const plan = await readPlanFile(file, { wireProfile, maxPlanBytes });
    return async () => ({ plan });
  };

export const addParameters = (command: Command): Command =>
  command.option(
    "--param <VALUE>",
    "the value of $1; repeat it for $2 and so on",
    (value: string, earlier: string[] = []) => [...earlier, value],
  );

async function queryText(query: string, maxBytes: number): Promise<string> {
  if (/^\S+\.sql$/i.test(query))
    throw new UsageError(
      "QUERY is the text of a query, and this is a file's name",
      "give - and redirect the file, as in: - < query.sql",
    );
  if (query !== "-") return query;
  noteTyping("query");
  const { decodeSavedText } = await import("../lib/base/saved-text.js");
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    // Even as UTF-16 this is too long, which the parser then says.
    if (size > 4 * maxBytes) break;
  }
  return decodeSavedText(Buffer.concat(chunks), "the query");
}

/** With --server, the tables of --data are visible too. They are read locally, as part of the residual. */
async function localTables(flags: SqlFlags, config: EmbeddedConfig, call: CapabilitiesOptions): Promise<Table[]> {
  if (flags.server === undefined) return [];
  const { hasOwnTables, catalogOf, withTarget } = await import("./target.js");
  if (!hasOwnTables(config)) return [];
  return (await withTarget({}, config, (embedded) => catalogOf(embedded, call))).tables;
}

export const sqlInput =
  (query: string, flags: SqlFlags, options?: WriteOptions): PlanInput =>
  async (config) => {
    const { MAX_QUERY_BYTES, sqlToPlan } = await import("../lib/frontend/sql/index.js");
    const sql = await queryText(query, MAX_QUERY_BYTES);
    const { visibleTables } = await import("../lib/client/query-plan.js");
    const { unlessAbsent } = await import("../lib/transport/absent.js");
    const { catalogOf } = await import("./target.js");
    const { bindable, needsOf, withNamedTables } = await import("../lib/frontend/sql/named-tables.js");
    const explain = await (await import("../lib/frontend/sql/commands.js")).explainIn(sql);
    const binding = { ...options, parameters: flags.param, unwraps: explain !== undefined };
    return async (service, call) => {
      let served: Pick<Capabilities, "tables" | "absent" | "extensions"> = { tables: [], absent: [], extensions: [] };
      return withNamedTables(await needsOf(sql), flags.param, async (select) => {
        served = await catalogOf(service, { ...call, select });
        const tables = bindable(
          visibleTables(served.tables, await localTables(flags, config, { ...call, select })),
          select,
        );
        return { plan: await sqlToPlan(sql, { ...binding, tables, extensions: served.extensions }), explain };
      }).catch((error: unknown) => Promise.reject(unlessAbsent(error, served)));
    };
  };
