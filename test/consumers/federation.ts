// Corpus cases through a negotiator, with some tables at a foreign consumer, and the others at MongoDB or DuckDB.
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { createRequest } from "../../lib/client/index.js";
import { loadParquet } from "../mongodb/load.js";
import { Cluster } from "../negotiator/cluster.js";
import { difference, runWhole } from "../support/answers.js";

const loaded = new Map();

async function databaseOf(mongo, dataDir, files) {
  const name = basename(dataDir);
  if (!loaded.has(mongo.url(name))) loaded.set(mongo.url(name), loadParquet(mongo.client.db(name), files));
  await loaded.get(mongo.url(name));
  return mongo.url(name);
}

/** The consumer has every table. With `mongo` it has `lineitem` and `orders`, and DuckDB `partsupp`. */
export async function federate(cluster, dataDir, { consumer, profile, mongo }) {
  const [foreign, small, rest] = [{}, [], cluster.folder()];
  for (const name of readdirSync(dataDir)) {
    const file = join(dataDir, name);
    if (!mongo || /^(lineitem|orders)\./.test(name)) foreign[name] = readFileSync(file);
    else if (name === "partsupp.parquet") copyFileSync(file, join(rest, name));
    else small.push(file);
  }
  consumer.fill(foreign);
  const sources = [
    { sourceId: "foreign", flightSql: consumer.url, profile },
    { sourceId: "rest", data: [rest] },
    ...(mongo ? [{ sourceId: "mongo", mongodb: await databaseOf(mongo, dataDir, small) }] : []),
  ];
  return cluster.negotiator(await Promise.all(sources.map((options) => cluster.executor(options))));
}

/** What `explain` has at each source, such as "mongo Filter". */
export async function placedOperators(negotiator, plan) {
  const { nodes } = await negotiator.explain(createRequest(plan));
  return new Set(nodes.map(({ sourceId, operator }) => `${sourceId} ${operator}`));
}

/**
 * Gives what is wrong, the cases in which a source refused a fragment, and in how many each operator is at each source,
 * of every `explainEvery`th case.
 */
export async function runThrough(cases, sources, explainEvery = 3) {
  const outcome = { wrong: [], refused: [], placed: {} };
  for (const dataDir of new Set(cases.map((entry) => entry.dataDir))) {
    const cluster = new Cluster();
    try {
      const negotiator = await federate(cluster, dataDir, sources);
      for (const [i, entry] of cases.filter((one) => one.dataDir === dataDir).entries()) {
        const why = await runWhole(negotiator, entry.plan()).then(
          (result) => difference(result, entry.expected(), entry.ordered),
          (error) => error.message,
        );
        if (why) outcome.wrong.push(`${entry.id}: ${why}`);
        if (cluster.warnings.splice(0).length > 0) outcome.refused.push(entry.id);
        else if (!why && i % explainEvery === 0) {
          for (const placed of await placedOperators(negotiator, entry.plan()))
            outcome.placed[placed] = (outcome.placed[placed] ?? 0) + 1;
        }
      }
    } finally {
      await cluster.close();
    }
  }
  return outcome;
}
