import { create } from "@bufbuild/protobuf";
import { FerryError } from "../base/error.js";
import {
  type Capabilities,
  CapabilitiesSchema,
  type Limits,
  LimitsSchema,
  type Table,
} from "../gen/ferry/v1/capabilities_pb.js";
import { memoized } from "../plan/expr-walk.js";
import { type Dialect, intersectDialects } from "./dialect.js";
import { formatDialect } from "./dialect-format.js";
import { parseDialect } from "./dialect-parse.js";
import { commonRanges, type ReleaseRange, readRanges, wireSupport } from "./wire-support.js";

/** The parsed capabilities of a producer or a consumer. An undefined part is not declared, and restricts nothing. */
export interface Side {
  readonly sourceId: string;
  readonly dialect: Dialect | undefined;
  readonly releases: readonly ReleaseRange[] | undefined;
  readonly limits: Limits | undefined;
  readonly tables: readonly Table[];
}

/** Parsing blocks other calls. DuckDB's whole dialect is less than a tenth of this. */
export const MAX_DIALECT_LENGTH: number = 512 * 1024;

export function readDialect(text: string, who: string): Dialect | undefined {
  if (text.length <= MAX_DIALECT_LENGTH) return text.trim() ? parseDialect(text, `the dialect of ${who}`) : undefined;
  throw new FerryError({
    code: "resource_exhausted",
    problem: `the dialect of ${who} has ${text.length} characters, and the limit is ${MAX_DIALECT_LENGTH}`,
    remedy: "leave out its comments and metadata",
  });
}

const dialectText: (dialect: Dialect) => string = memoized(formatDialect);

/** `who` names the side in errors, such as "the producer". */
export const readSide = ({ sourceId, dialect, wire, limits, tables }: Capabilities, who: string): Side => ({
  sourceId,
  dialect: readDialect(dialect, who),
  releases: wire.length > 0 ? readRanges(wire) : undefined,
  limits,
  tables,
});

export const sideMessage = ({ sourceId, dialect, releases = [], limits, tables }: Side): Capabilities =>
  create(CapabilitiesSchema, {
    sourceId,
    dialect: dialect && dialectText(dialect),
    wire: releases.map(wireSupport),
    limits,
    tables: [...tables],
  });

const both = <T>(a: T | undefined, b: T | undefined, combine: (a: T, b: T) => T): T | undefined =>
  a === undefined || b === undefined || a === b ? (a ?? b) : combine(a, b);

/** Zero declares no limit. */
const lower = <N extends number | bigint>(a: N, b: N): N => (a && (!b || a < b) ? a : b);

const lowerLimits = (a: Limits, b: Limits): Limits =>
  create(LimitsSchema, {
    maxPlanBytes: lower(a.maxPlanBytes, b.maxPlanBytes),
    maxExpressionDepth: lower(a.maxExpressionDepth, b.maxExpressionDepth),
    maxRelationDepth: lower(a.maxRelationDepth, b.maxRelationDepth),
    maxNodes: lower(a.maxNodes, b.maxNodes),
    maxMessageBytes: lower(a.maxMessageBytes, b.maxMessageBytes),
    maxNestingDepth: lower(a.maxNestingDepth, b.maxNestingDepth),
  });

/** `side`, narrowed to what `other` can do too. It keeps its source id and its tables. */
export const narrowSide = (side: Side, other: Side): Side => ({
  ...side,
  dialect: both(side.dialect, other.dialect, (own, theirs) => intersectDialects(own, theirs, own.name)),
  releases: both(side.releases, other.releases, commonRanges),
  limits: both(side.limits, other.limits, lowerLimits),
});
