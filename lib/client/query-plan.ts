// Turns SQL, a builder frame or a plan into a plan that the server can read.
import { arrowSchemaFields } from "../arrow/reader.js";
import { FerryError } from "../base/error.js";
import { commonRanges, newestProfile, OWN_RELEASES, rangesText, readRanges } from "../capabilities/wire-support.js";
import type { Catalog, CatalogTable, Frame, Scalar } from "../frontend/builder/index.js";
import type { Capabilities } from "../gen/ferry/v1/capabilities_pb.js";
import type { EncodedPlan } from "../gen/ferry/v1/executor_pb.js";
import { NEWEST_RELEASE, profileName } from "../substrait/release.js";
import { unlessAbsent } from "../transport/absent.js";
import { NO_TABLES, type TableSelection } from "../transport/selection.js";
import { encodePlan, isPlanText, type PlanSource } from "./encode-plan.js";
import type { ArrowTable } from "./run-plan.js";

/** SQL text, a frame of the builder, what makes a frame from the server's tables, or a Substrait plan. */
export type QuerySource = string | Frame | ((tables: Catalog) => Frame) | PlanSource;

export interface Sides {
  /** Without a selection, every table is described. */
  server(select: TableSelection | undefined): Promise<Capabilities>;
  /** The tables of whoever finishes the residual. */
  localTables(select: TableSelection | undefined): Promise<readonly CatalogTable[]>;
  readonly inputs: readonly ArrowTable[];
  readonly producer?: Capabilities | undefined;
  readonly parameters?: readonly Scalar[] | undefined;
  readonly wireProfile?: string | undefined;
}

/** Concatenates the lists. A table is left out if an earlier list has one of the same name, which shadows it. */
export function visibleTables<Table extends CatalogTable>(...lists: (readonly Table[])[]): Table[] {
  const key = ({ name }: Table): string => name.join(".").toLowerCase();
  const taken = new Set<string>();
  return lists.flatMap((list, i) => {
    const visible = list.filter((table) => !taken.has(key(table)));
    for (const table of list) taken.add(key(table));
    const later = new Set(
      lists
        .slice(i + 1)
        .flat()
        .map(key),
    );
    return visible.map((table) => (later.has(key(table)) ? { ...table, hidesAnother: true } : table));
  });
}

/** The newest release that Ferry writes, the server reads and the producer can take a residual in. */
function agreedProfile(server: Capabilities, producer: Capabilities | undefined): string | undefined {
  const [theirs = [], ours = []] = [server, producer].map((side) =>
    side?.wire.length ? readRanges(side.wire) : OWN_RELEASES,
  );
  const profile = newestProfile([theirs, ours].reduce(commonRanges, OWN_RELEASES));
  if (profile !== undefined) return profile === profileName(NEWEST_RELEASE) ? undefined : profile;
  throw new FerryError({
    code: "failed_precondition",
    problem: `no release is common: the producer has ${rangesText(ours)}, and the server ${rangesText(theirs)}`,
    remedy: "widen the producer's wire, or use a server that reads one of its releases",
  });
}

const isFrame = (source: QuerySource): source is Frame =>
  typeof (source as Partial<Frame> | null)?.toPlan === "function";

/** A plan is sent as it is, so only SQL and frames wait for the server's capabilities. */
export async function planOf(source: QuerySource, sides: Sides): Promise<EncodedPlan> {
  const { producer, parameters, wireProfile } = sides;
  const isSql = typeof source === "string" && !isPlanText(source);
  if (parameters !== undefined && !isSql) {
    throw new FerryError({ code: "invalid_argument", problem: "only SQL takes parameters", remedy: "leave them out" });
  }
  if (!isSql && !isFrame(source) && typeof source !== "function") return encodePlan(source, { wireProfile });

  const profileFor = (server: Capabilities): string | undefined => wireProfile ?? agreedProfile(server, producer);
  if (isFrame(source)) return source.toPlan({ to: profileFor(await sides.server(NO_TABLES)) });
  const inputs = sides.inputs.map(({ name, arrowIpc }) => ({ name: [name], columns: arrowSchemaFields(arrowIpc) }));
  let server: Pick<Capabilities, "absent"> = { absent: [] };
  const fetch = async (
    select?: TableSelection,
  ): Promise<{ tables: CatalogTable[]; extensions: string[]; to: string | undefined }> => {
    const found = await sides.server(select);
    server = found;
    return {
      to: profileFor(found),
      extensions: found.extensions,
      tables: visibleTables<CatalogTable>(inputs, found.tables, await sides.localTables(select)),
    };
  };
  try {
    if (isSql) {
      const { sqlToPlan } = await import("../frontend/sql/index.js");
      const { bindable, needsOf, withNamedTables } = await import("../frontend/sql/named-tables.js");
      return await withNamedTables(await needsOf(source), parameters, async (select) => {
        const { tables, extensions, to } = await fetch(select);
        return sqlToPlan(source, { tables: bindable(tables, select), extensions, parameters, to });
      });
    }
    const { catalog } = await import("../frontend/builder/index.js");
    const { tables, to } = await fetch();
    return (source as (tables: Catalog) => Frame)(catalog(tables)).toPlan({ to });
  } catch (error) {
    throw unlessAbsent(error, server);
  }
}
