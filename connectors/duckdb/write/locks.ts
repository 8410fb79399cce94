import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { workFolder } from "../catalog/work-folder.js";
import { NativeDatabase } from "../native/database.js";
import { quoteText } from "../quote.js";

export type Release = () => void | Promise<void>;

const RETRY_MS = 20;

/** For each key, the turn that was asked for last. All engines of the process share it. */
const lastTurns = new Map<string, Promise<void>>();

/** Waits until all who asked for `key` earlier in this process have released it. */
export async function takeTurn(key: string, signal: AbortSignal): Promise<Release> {
  signal.throwIfAborted();
  const before = lastTurns.get(key) ?? Promise.resolve();
  let release = (): void => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const own = before.then(() => released);
  lastTurns.set(key, own);
  own.then(() => lastTurns.get(key) === own && lastTurns.delete(key));
  await new Promise<void>((resolve, reject) => {
    const giveUp = (): void => {
      release();
      reject(signal.reason);
    };
    signal.addEventListener("abort", giveUp, { once: true });
    before.then(() => {
      signal.removeEventListener("abort", giveUp);
      resolve();
    });
  });
  return release;
}

/** Does nothing but attach locks, so that no query can keep one open. Opening a database anew costs far more. */
let keeper: Promise<NativeDatabase> | undefined;

/**
 * Keeps other processes from writing in a folder. Node has no file locks, but DuckDB locks a database that it attaches,
 * and the system frees that lock however its holder ends. It does not exclude this process, so call `takeTurn` first.
 */
export async function lockFolder(home: string, signal: AbortSignal): Promise<Release> {
  const { path, lock } = workFolder(home);
  keeper ??= openSmall(":memory:");
  const [connection, alias] = [await (await keeper).connect(), randomUUID()];
  const attach = (file: string): Promise<void> =>
    connection.run(`ATTACH ${quoteText(file)} AS "${alias}" (TYPE duckdb)`);
  const detach = (): Promise<void> => connection.run(`DETACH DATABASE IF EXISTS "${alias}"`);
  const release = (): Promise<void> => detach().finally(() => connection.close());
  try {
    if (!existsSync(lock)) {
      await mkdir(path, { recursive: true });
      // Made under another name, so that a kill cannot leave a corrupt lock file. Without hard links it is made in
      // place.
      const fresh = `${lock}-${alias}`;
      await attach(fresh).then(detach);
      await link(fresh, lock).catch(() => {});
      await rm(fresh, { force: true });
    }
    while (!(await attach(lock).then(() => true, unlessTaken))) {
      await sleep(RETRY_MS * Math.random());
      signal.throwIfAborted();
    }
    return release;
  } catch (error) {
    await release();
    throw error;
  }
}

function unlessTaken(error: unknown): false {
  if (/Conflicting lock|Resource temporarily unavailable|already open in/.test(String(error))) return false;
  throw error;
}

/** Opens a database file, or makes it, without a pool of threads. */
export const openSmall = (path: string): Promise<NativeDatabase> => NativeDatabase.open(path, { threads: "1" });
