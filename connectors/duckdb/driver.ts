import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ConfigRecord, FerryError, quoted, type SqlDatabase, type SqlSession } from "../../lib/connector/index.js";
import { FileCatalog } from "./catalog/catalog.js";
import { LOG_ENDINGS, type Root } from "./catalog/datasets.js";
import { literalPattern } from "./catalog/describe.js";
import type { DatasetOrigin } from "./catalog/origin.js";
import { checkRoots, findRoots } from "./catalog/roots.js";
import { workFolder } from "./catalog/work-folder.js";
import { Connection } from "./connection.js";
import { containerShare } from "./container.js";
import type { TableDeclaration } from "./declared/declaration.js";
import type { DeclaredTables } from "./declared/origin.js";
import { errorSummary, nativeError, queryError, spillError } from "./errors.js";
import { addEvaluateFunction } from "./evaluate-function.js";
import { catalogSettings, type IcebergOptions } from "./formats/iceberg/rest/settings.js";
import { LakeStorage } from "./formats/lake/storage.js";
import { HoldingRoom } from "./inputs/held-rows.js";
import { OWN_SETTINGS } from "./native/connection.js";
import { BadSetting, libraryVersion, NativeDatabase } from "./native/database.js";
import { quoteText } from "./quote.js";
import { loadHttpfs } from "./remote/httpfs.js";
import { logsAbove } from "./remote/listing.js";
import { isUrl, type Location, parseLocation } from "./remote/locations.js";
import { RemoteStore } from "./remote/store.js";
import { DuckDbSession } from "./session.js";
import { keepSpareConnections } from "./spare-connections.js";
import { SPILL_SETTING, SpillBudget } from "./spill-budget.js";
import { claimSpillFolder, makeSpillFolder } from "./spill-folder.js";
import { addSizeChecks, MEMORY_LIMIT_SQL, maxVectorBytes } from "./value-room.js";
import { holdDatabases, IN_MEMORY, makeScratchDatabase } from "./write/databases.js";
import { parquetFolderOf } from "./write/transaction.js";

export interface DuckDbOptions extends IcebergOptions {
  /**
   * Folders of tables, single data files, DuckDB databases, `:memory:`, and the URLs of Parquet data in S3 or on the
   * web.
   */
  readonly data: readonly string[];
  /** Tables whose files do not tell all about themselves. */
  readonly tables?: readonly (TableDeclaration | ConfigRecord)[] | undefined;
  /** A build of the httpfs extension to use for URLs, signed or not. The installed one by default. */
  readonly httpfs?: string | undefined;
  /** Whether sessions may change the served tables. */
  readonly writable?: boolean | undefined;
  /** One for each core of the container or the machine, unless given. */
  readonly threads?: number | undefined;
  /** Bytes, or a size such as "4GiB". Unless given, 80% of the machine's memory or of what a container leaves. */
  readonly memoryLimit?: number | string | undefined;
  /** Where the engine makes a private folder for what does not fit in memory. The system's own by default. */
  readonly spillDir?: string | undefined;
  /** What all calls together may spill. 90% of the disk's free space by default. */
  readonly maxSpillBytes?: number | undefined;
  /** What one call's inputs together, or one Arrow or compressed text file, may unpack to. */
  readonly maxDecompressedBytes?: number | undefined;
}

/** Opens an in-memory DuckDB that can reach `data` and nothing else. */
export async function openDuckDb(options: DuckDbOptions): Promise<SqlDatabase> {
  const locations = options.data.filter(isUrl).map(parseLocation);
  const paths = options.data.filter((path) => !isUrl(path));
  const { writable = false, maxSpillBytes, maxDecompressedBytes } = options;
  const iceberg = await catalogSettings(options);
  const reachable = [...locations, ...(iceberg?.locations ?? [])];
  const spill = await makeSpillFolder(options.spillDir ?? tmpdir());
  const stop = new AbortController();
  const sessions = new Set<Promise<SqlSession>>();
  const origins: DatasetOrigin[] = [];
  let database: NativeDatabase | undefined;
  let connection: Connection | undefined;
  let closeSpare: (() => void) | undefined;
  let catalog: FileCatalog | undefined;
  let remote: RemoteStore | undefined;
  let held: Awaited<ReturnType<typeof holdDatabases>> | undefined;
  let closing: Promise<void> | undefined;
  const shutDown = async (): Promise<void> => {
    stop.abort(new FerryError({ code: "unavailable", problem: "the engine is shutting down", remedy: "try again" }));
    await Promise.allSettled([...sessions].map(async (session) => (await session).close()));
    await catalog?.idle();
    await Promise.allSettled(origins.map((origin) => origin.close?.()));
    connection?.close();
    closeSpare?.();
    database?.close();
    held?.release();
    await rm(spill, { recursive: true, force: true });
  };
  try {
    const scratch = paths.includes(IN_MEMORY) ? await makeScratchDatabase(spill) : "";
    const found = await findRoots(paths.map((path) => (path === IN_MEMORY ? scratch : path)));
    const declared = await openDeclared(options.tables, found);
    const names = declared?.namesByPath;
    const given = names ? found.map((root) => ({ ...root, declared: names })) : found;
    if (declared) origins.push(declared);
    held = writable ? await holdDatabases(given) : undefined;
    const roots = held?.roots ?? given;
    const readable = [...roots, ...(declared?.roots ?? [])];
    const opened = await openDatabase(options, spill);
    database = opened;
    closeSpare = keepSpareConnections(opened);
    connection = await Connection.open(opened, stop.signal);
    const [memory] = await connection.rows<{ bytes: number }>(MEMORY_LIMIT_SQL);
    const room = maxVectorBytes(memory?.bytes ?? 0);
    addSizeChecks(opened, connection.native, room);
    addEvaluateFunction(opened, connection.native, room);
    const holding = new HoldingRoom(opened, connection.native, memory?.bytes ?? 0);
    await claimSpillFolder(connection, spill);
    // Given when the database is opened, this setting shows but has no effect.
    if (maxSpillBytes !== undefined)
      await connection.run(`SET GLOBAL ${SPILL_SETTING} = '${Math.floor(maxSpillBytes)}B'`);
    const connect = async (): Promise<Connection> => {
      stop.signal.throwIfAborted();
      return Connection.open(opened, stop.signal);
    };
    if (reachable.length > 0) {
      await loadHttpfs(connection, options.httpfs);
      remote = new RemoteStore(connect, locations, readable, iceberg?.locations);
      origins.push(remote);
    }
    if (iceberg) {
      const origin = new (await import("./formats/iceberg/rest/origin.js")).RestOrigin(iceberg, roots, remote);
      origins.push(origin);
      await origin.start();
    }
    const storage = remote?.storage ?? new LakeStorage(readable);
    await confine(connection, { roots: [...readable, ...(iceberg?.roots ?? [])], locations: reachable }, [
      spill,
      ...(writable ? roots.flatMap(parquetFolderOf) : []).map((home) => workFolder(home).path),
    ]);
    const served = new FileCatalog({
      connect,
      roots,
      storage,
      spill: new SpillBudget(connection, spill, maxSpillBytes),
      writable,
      origins,
      remote,
      maxDecompressedBytes,
    });
    catalog = served;
    await served.load();
    const explain = async (error: unknown): Promise<Error> => {
      const native = nativeError(error);
      if (native.kind === "IO" && native.text.includes(join(spill, "duckdb_temp"))) return spillError(native);
      return remote?.explain(native) ?? queryError(native, error);
    };
    const data = { catalog: served, roots, locations, storage, writable, maxDecompressedBytes, holding };
    return {
      software: `duckdb ${libraryVersion.replace(/^v/, "")}`,
      tables: () => served.tables(),
      lookup: served,
      // A bucket or a catalog that is down is the problem of its own tables, and must not take the others away.
      check: () => checkRoots(reachable.length > 0 || iceberg ? [] : readable),
      async session(signal, access) {
        stop.signal.throwIfAborted();
        const onClose = (): void => void sessions.delete(session);
        const session: Promise<SqlSession> = DuckDbSession.open(opened, { signal, explain, onClose, data, access });
        sessions.add(session);
        session.catch(onClose);
        return session;
      },
      close() {
        closing ??= shutDown();
        return closing;
      },
    };
  } catch (error) {
    await shutDown();
    throw error;
  }
}

async function openDeclared(
  tables: DuckDbOptions["tables"],
  roots: readonly Root[],
): Promise<DeclaredTables | undefined> {
  if (tables === undefined || tables.length === 0) return undefined;
  return (await import("./declared/origin.js")).DeclaredTables.open(tables, roots);
}

const notValid = (value: string, what: string, remedy: string): FerryError =>
  new FerryError({ code: "invalid_argument", problem: `${quoted(value)} is not a valid ${what}`, remedy });

async function openDatabase(options: DuckDbOptions, spill: string): Promise<NativeDatabase> {
  const share = containerShare();
  const { threads = share.threads, memoryLimit = share.memoryLimit, httpfs } = options;
  const size = typeof memoryLimit === "number" ? `${Math.floor(memoryLimit)}B` : memoryLimit;
  const badThreads = (): FerryError => notValid(String(threads), "thread count", "give a whole number from 1 up");
  const badSize = (): FerryError => notValid(String(size), "memory limit", "give a size such as 512MiB or 4GiB");
  if (threads !== undefined && !(Number.isInteger(threads) && threads >= 1)) throw badThreads();
  if (size !== undefined && !(Number.parseFloat(size) > 0)) throw badSize();
  try {
    return await NativeDatabase.open(":memory:", {
      autoinstall_known_extensions: "false",
      autoload_known_extensions: "false",
      allow_community_extensions: "false",
      allow_persistent_secrets: "false",
      temp_directory: spill,
      ...(httpfs !== undefined && { allow_unsigned_extensions: "true" }),
      ...(threads !== undefined && { threads: String(threads) }),
      ...(size !== undefined && { memory_limit: size }),
    });
  } catch (cause) {
    if (cause instanceof BadSetting && cause.setting === "threads") throw badThreads();
    if (cause instanceof BadSetting && cause.setting === "memory_limit") throw badSize();
    const problem = `DuckDB does not start: ${errorSummary(nativeError(cause))}`;
    throw new FerryError({
      code: "invalid_argument",
      problem,
      remedy: "check the memory limit and thread count",
      cause,
    });
  }
}

/** Pins what results depend on, limits file access to what is served and the engine's `own` folders, and locks both. */
async function confine(
  connection: Connection,
  { roots, locations }: { readonly roots: readonly Root[]; readonly locations: readonly Location[] },
  own: readonly string[],
): Promise<void> {
  const urls = (isFolder: boolean): string[] =>
    locations.filter((one) => one.isFolder === isFolder).map(({ url }) => url);
  const folders = [
    ...own,
    ...urls(true),
    ...locations.flatMap(logsAbove),
    ...roots.filter((root) => root.isFolder).map((root) => root.path),
  ];
  const files = roots
    .filter((root) => !root.isFolder)
    .flatMap(({ path }) => [path, literalPattern(path), ...LOG_ENDINGS.map((ending) => path + ending)]);
  const settings = {
    errors_as_json: "true",
    TimeZone: "'UTC'",
    Calendar: "'gregorian'",
    allowed_directories: `[${[...folders, ...folders.map(literalPattern)].map(quoteText).join(", ")}]`,
    allowed_paths: `[${[...files, ...urls(false)].map(quoteText).join(", ")}]`,
    allowed_configs: `[${[...Object.keys(OWN_SETTINGS), SPILL_SETTING].map(quoteText).join(", ")}]`,
    enable_external_access: "false",
    lock_configuration: "true",
  };
  for (const [name, value] of Object.entries(settings)) await connection.run(`SET GLOBAL ${name} = ${value}`);
}
