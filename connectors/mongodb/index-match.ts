// The $match that lets an index serve a pipeline's filter. It passes every document that the filter may pass, and every
// one whose value is of another type, so that the pipeline meets it and fails. No index can find the arrays in a field,
// so one is used only where it shows that the field has none.
import type { ClientSession, Db, Document } from "mongodb";
import type { Stage } from "./pipeline/code.js";
import type { FieldTest, Program } from "./pipeline/program.js";
import { BY_CODE_POINT, fromExtendedJson } from "./server.js";

interface Reading {
  readonly session: ClientSession;
  readonly signal: AbortSignal;
}

/** The most documents that are fetched by their ids, after a collated index has found them. */
const MAX_IDS = 10_000;
const PLAIN_IDS = ["ObjectId", "Int32", "Long", "Double", "Binary"];

const passing = ({ path, conditions }: FieldTest): Stage[] => conditions.map((condition) => ({ [path]: condition }));
const misfitting = ({ path, misfits }: FieldTest): Stage[] => misfits.map((misfit) => ({ [path]: misfit }));
const matching = (query: Stage): Document[] => fromExtendedJson([{ $match: query }]);

/** Each branch tests a prefix of the keys, so that the index serves them all. */
function onIndex(keys: readonly FieldTest[]): Stage {
  const misfits = keys.flatMap((key, i) =>
    misfitting(key).map((misfit) => ({ $and: [...keys.slice(0, i).flatMap(passing), misfit] })),
  );
  return { $or: [{ $and: keys.flatMap(passing) }, ...misfits] };
}

/** In a scan, a query drops documents sooner than the pipeline's own test does. It drops only values that fit. */
const inScan = (tests: readonly FieldTest[]): Stage => ({
  $and: tests.map((test) => {
    const steps = test.path.split(".");
    const arrays = steps.map((_, i) => ({ [steps.slice(0, i + 1).join(".")]: { $type: "array" } }));
    const unproven = test.unproven.length > 0 ? [{ [test.path]: { $type: test.unproven } }] : [];
    return { $or: [...unproven, { $and: passing(test) }, ...misfitting(test), ...arrays] };
  }),
});

/** The stages of a plan that read the collection, on every shard. */
function leavesOf(plan: Document): Document[] {
  const inputs: Document[] = [plan.shards, plan.winningPlan, plan.queryPlan, plan.inputStage, plan.inputStages].flat();
  return inputs.some(Boolean) ? inputs.filter(Boolean).flatMap(leavesOf) : [plan];
}

const holdsNoArray = (scan: Document, path: string): boolean =>
  path in (scan.keyPattern ?? {}) &&
  !scan.isPartial &&
  (scan.isMultiKey === false || scan.multiKeyPaths?.[path]?.length === 0);

/** The tests on the leading keys of the index that the server would choose for them. */
async function indexedTests(
  db: Db,
  find: Document,
  tests: readonly FieldTest[],
  signal: AbortSignal,
): Promise<FieldTest[]> {
  const { readPreference } = db;
  const [filter] = fromExtendedJson([{ $and: tests.flatMap(passing) }]);
  // Asking for record ids rules out the shortcut for a unique key, whose plan tells nothing of its index.
  const explain = { ...find, filter, showRecordId: true };
  const { queryPlanner } = await db.command({ explain, verbosity: "queryPlanner" }, { signal, readPreference });
  const scans = leavesOf(queryPlanner ?? {});
  const keys = Object.keys(scans[0]?.keyPattern ?? {}).filter((path) => path !== "$_path");
  const tested = keys.map((key) => tests.find(({ path }) => path === key && scans.every((s) => holdsNoArray(s, key))));
  return tested.slice(0, [...tested, undefined].indexOf(undefined)) as FieldTest[];
}

/**
 * A pipeline has one collation, which must be the simple one. An index with the collection's own still finds all text
 * that is equal by code point, so it is asked first, in a query of its own.
 */
async function throughCollation(db: Db, program: Program, reading: Reading): Promise<Document[] | undefined> {
  const { collection, tests } = program;
  const usable = tests.filter(({ text }) => text !== "range");
  if (!usable.some(({ text }) => text === "equality")) return undefined;
  const keys = await indexedTests(db, { find: collection }, usable, reading.signal);
  if (keys.length === 0) return undefined;
  const finding = [...matching(onIndex(keys)), { $limit: MAX_IDS + 1 }, { $project: { _id: 1 } }];
  const found = await db
    .collection(collection)
    .aggregate(finding, { ...reading, promoteValues: false })
    .toArray();
  const ids = found.map(({ _id }) => _id);
  if (ids.length > MAX_IDS || !ids.every((id) => PLAIN_IDS.includes(id?._bsontype))) return undefined;
  return [{ $match: { _id: { $in: ids } } }];
}

/** The stages to put before a program's own. */
export async function indexMatch(db: Db, program: Program, reading: Reading): Promise<Document[]> {
  const { collection, tests, isView, isCollated } = program;
  if (tests.length === 0) return [];
  if (isView) return matching(inScan(tests));
  const collated = isCollated ? await throughCollation(db, program, reading) : undefined;
  if (collated) return collated;
  // An _id is never an array.
  const byId = tests.filter(({ path }) => path === "_id");
  const find = { find: collection, collation: BY_CODE_POINT };
  const keys = await indexedTests(db, find, tests, reading.signal);
  return matching(keys.length > 0 ? onIndex(keys) : byId.length > 0 ? onIndex(byId) : inScan(tests));
}
