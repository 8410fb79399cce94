// A query costs Trino far more than an expression does, so the queries of the function tests are merged.
import { createRequest } from "../../lib/client/index.js";
import { constant, runnerOf } from "../functions/support/run.js";
import { aggregate, emit, plan, project, schema } from "../support/plans.js";
import { inTurns } from "./support.js";

const ITEMS_A_QUERY = 40;

/** Trino takes inputs of some types only, so their rows go into the plan. */
function inline(types, rows) {
  const expressions = rows.map((row) => ({ fields: row.map((value, i) => constant(types[i], value)) }));
  const baseSchema = schema(Object.fromEntries(types.map((type, i) => [`c${i}`, type])));
  return { read: { baseSchema, virtualTable: { expressions } } };
}

const over = (input, rel) => {
  const [[kind, body]] = Object.entries(rel);
  return { [kind]: { ...body, input } };
};

const itemsOf = ({ rel }) => rel.project?.expressions ?? rel.aggregate.measures;

/** The tables side by side, with equal columns once. A shorter one repeats, or below aggregates ends in NULLs. */
function merge(queries) {
  const isAggregate = "aggregate" in queries[0].rel;
  const height = Math.max(...queries.map(({ table }) => table.rows.length));
  const columns = new Map();
  const items = queries.flatMap((query) => {
    const { types, rows } = query.table;
    const places = types.map((type, c) => {
      const values = Array.from({ length: height }, (_, r) => rows[isAggregate ? r : r % rows.length]?.[c] ?? null);
      const key = JSON.stringify([type, values.map((value) => constant(type, value))]);
      if (!columns.has(key)) columns.set(key, { type, values, place: columns.size });
      return columns.get(key).place;
    });
    const moved = (key, node) => (key === "structField" ? { field: places[node.field] } : node);
    return JSON.parse(JSON.stringify(itemsOf(query), moved));
  });
  const all = [...columns.values()];
  const input = inline(
    all.map(({ type }) => type),
    Array.from({ length: height }, (_, r) => all.map(({ values }) => values[r])),
  );
  if (isAggregate) return aggregate(input, [], items);
  return emit(project(input, ...items), ...items.map((_, i) => all.length + i));
}

/** `alone` and `merged` are each like the `run` of `useExecutor`. `merged` is for queries that should not raise. */
export function runnersOf(executor) {
  const run = runnerOf(() => executor);
  const alone = ({ rel, table: { types, rows } }) => run({ rel: over(inline(types, rows), rel) });
  let waiting = [];
  let checking = 0;

  async function runBatch(batch) {
    const result = await run({ rel: merge(batch) }).catch((error) => ({ raised: error.message }));
    if (!result.rows && batch.length > 1) {
      // One query has spoilt the others' answers.
      await runBatch(batch.slice(0, batch.length >> 1));
      return runBatch(batch.slice(batch.length >> 1));
    }
    let at = 0;
    for (const query of batch) {
      const own = (
        (from, to) => (list) =>
          list.slice(from, to)
      )(at, at + itemsOf(query).length);
      at += itemsOf(query).length;
      const height = query.rel.project ? query.table.rows.length : 1;
      query.resolve(result.rows ? { types: own(result.types), rows: result.rows.slice(0, height).map(own) } : result);
    }
  }

  function flush() {
    if (checking > 0) return;
    const batches = [];
    for (const query of waiting.sort((a, b) => Number("project" in a.rel) - Number("project" in b.rel))) {
      const last = batches.at(-1);
      const fits = last && "project" in last[0].rel === "project" in query.rel;
      if (fits && last.flatMap(itemsOf).length < ITEMS_A_QUERY) last.push(query);
      else batches.push([query]);
    }
    waiting = [];
    inTurns(batches, runBatch);
  }

  /** Why Trino would hand a query back, without asking Trino. */
  async function reasonsFor({ rel, table: { types, rows } }) {
    const request = createRequest(plan(over(inline(types, rows.slice(0, 2)), rel)));
    return (await executor.explain(request)).header.reasons;
  }

  async function merged(query) {
    checking++;
    const reasons = await reasonsFor(query).finally(() => {
      checking--;
      setImmediate(flush);
    });
    return reasons.length > 0 ? { handedBack: reasons } : new Promise((resolve) => waiting.push({ ...query, resolve }));
  }

  return { alone, merged };
}
