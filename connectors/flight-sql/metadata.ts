// What a server tells of itself.
import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import { CompressionType, compressionRegistry, tableFromIPC } from "apache-arrow";
import {
  CommandGetSqlInfoSchema,
  decompressFrame,
  FerryError,
  NEWEST_RELEASE,
  OLDEST_RELEASE,
} from "../../lib/connector/index.js";
import type { CallOptions, FlightSqlClient } from "./client.js";
import { Refused } from "./errors.js";

export interface ServerInfo {
  readonly software: string;
  /** The newest release that it names and Ferry writes. Undefined if it names none. */
  readonly release: number | undefined;
  /** Whether it takes a request to cancel a query. */
  readonly cancels: boolean;
  readonly hasTransactions: boolean;
}

/** Flight SQL's numbers. */
const INFO = {
  name: 0,
  version: 1,
  takesSubstrait: 5,
  oldestRelease: 6,
  newestRelease: 7,
  transactions: 8,
  cancels: 9,
};

for (const codec of [CompressionType.LZ4_FRAME, CompressionType.ZSTD]) {
  if (!compressionRegistry.get(codec))
    compressionRegistry.set(codec, { decode: (frame) => decompressFrame(codec, frame) });
}

/** The rows of a metadata command, from all its endpoints. These hold unions, which only Arrow's own library reads. */
export async function metadataRows<Command extends DescMessage>(
  client: FlightSqlClient,
  schema: Command,
  command: MessageInitShape<Command>,
  options: CallOptions,
): Promise<Readonly<Record<string, unknown>>[]> {
  const rows: Record<string, unknown>[] = [];
  try {
    for (const endpoint of (await client.flightInfo(schema, command, options)).endpoint) {
      const messages: Uint8Array[] = [];
      for await (const message of client.fetch(endpoint, options)) messages.push(message);
      for (const row of tableFromIPC(Buffer.concat(messages))) rows.push(row.toJSON());
    }
    return rows;
  } catch (cause) {
    if (cause instanceof FerryError && !(cause instanceof Refused)) throw cause;
    throw new FerryError({
      code: "failed_precondition",
      problem: `${schema.name} failed: ${cause instanceof Refused ? cause.problem : `${client.name} gave damaged data`}`,
      remedy: "name the Flight SQL port of a server that has GetSqlInfo and GetTables",
      cause,
    });
  }
}

function releaseIn(version: unknown): number | undefined {
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(String(version)) ?? [];
  return major === undefined ? undefined : major === "0" ? Number(minor) : Number.POSITIVE_INFINITY;
}

export async function askServer(client: FlightSqlClient, options: CallOptions): Promise<ServerInfo> {
  // All of it is asked for, since some servers fail on a number that they lack.
  const rows = await metadataRows(client, CommandGetSqlInfoSchema, {}, options);
  const info = new Map(rows.map(({ info_name, value }) => [Number(info_name), value]));
  const unusable = (problem: string): FerryError =>
    new FerryError({
      code: "failed_precondition",
      problem: `${client.name} ${problem}`,
      remedy: `name a server that takes a Substrait release from 0.${OLDEST_RELEASE} to 0.${NEWEST_RELEASE}`,
    });
  if (info.get(INFO.takesSubstrait) === false) throw unusable("says that it takes no Substrait plans");
  const oldest = releaseIn(info.get(INFO.oldestRelease));
  const newest = releaseIn(info.get(INFO.newestRelease)) ?? oldest;
  const release = newest === undefined ? undefined : Math.min(newest, NEWEST_RELEASE);
  if (release !== undefined && release < Math.max(OLDEST_RELEASE, oldest ?? 0))
    throw unusable("reads no release that Ferry writes");
  const software = [info.get(INFO.name) ?? "Flight SQL", info.get(INFO.version) ?? []].flat().join(" ");
  const hasTransactions = Number(info.get(INFO.transactions)) > 0;
  return { software, release, cancels: info.get(INFO.cancels) === true, hasTransactions };
}
