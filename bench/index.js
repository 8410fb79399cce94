// Ferry beside what a user would pick instead. See docs/performance.md.

import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Argument, program } from "commander";
import { paceCollections } from "../dist/cli/heap.js";
import { append } from "./parts/append.js";
import { arrowIn } from "./parts/arrow-in.js";
import { beside } from "./parts/beside.js";
import { catalog } from "./parts/catalog.js";
import { cliffs } from "./parts/cliffs.js";
import { federated } from "./parts/federated.js";
import { hop } from "./parts/hop.js";
import { lake } from "./parts/lake.js";
import { placements } from "./parts/placements.js";
import { planningTime } from "./parts/planning.js";
import { postgresPort } from "./parts/postgres-port.js";
import { repeated } from "./parts/repeated.js";
import { scan } from "./parts/scan.js";
import { tiny } from "./parts/tiny.js";
import { tpch } from "./parts/tpch.js";
import { installPeers } from "./peers/processes.js";
import { progress } from "./support/measure.js";
import { medianRows, table, writeDocs } from "./support/report.js";
import { CACHE, tpchFolder } from "./support/tpch-data.js";

const PARTS = {
  tpch,
  repeated,
  lake,
  scan,
  "pg-port": postgresPort,
  tiny,
  beside,
  federated,
  placements,
  cliffs,
  hop,
  "arrow-in": arrowIn,
  planning: planningTime,
  catalog,
  append,
};

program
  .name("npm run bench --")
  .addArgument(new Argument("[parts...]", "all unless named").choices(Object.keys(PARTS)))
  .option("--rounds <N>", "how many times a part takes each figure, for their median", "9")
  .option("--runs <N>", "how many times the parts run from their start, for the median of that", "1")
  .option("--write", "put the results into docs/performance.md")
  .parse();
const { rounds, runs, write } = program.opts();
for (const [name, count] of Object.entries({ rounds, runs }))
  if (!/^[1-9]\d*$/.test(count)) program.error(`--${name} takes a whole number from 1 up`);
if (write && process.env.BENCH_QUERIES) program.error("--write takes all queries; unset BENCH_QUERIES");

// Exiting stops the servers and removes their folders.
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
process.setMaxListeners(0);

/** The latest results of every part on this machine, so that one part can be renewed alone. */
function keep(part, results) {
  const file = join(CACHE, "bench-results.json");
  const all = { ...(existsSync(file) && JSON.parse(readFileSync(file, "utf8"))), [part]: results };
  writeFileSync(file, JSON.stringify(all));
  return all;
}

/** What one part leaves in the heap and in the compiler's feedback would slow the next, so each has a process. */
async function apart(name) {
  const child = fork(import.meta.filename, [name, "--rounds", rounds]);
  process.once("exit", () => child.kill());
  let results;
  child.once("message", (message) => {
    results = message;
  });
  await once(child, "close");
  return results ?? program.error(`the part ${name} failed`);
}

async function runAll(names) {
  const taken = new Map(names.map((name) => [name, []]));
  for (let run = 1; run <= Number(runs); run++) {
    for (const name of names) {
      progress(`== ${name}, run ${run} of ${runs}`);
      const results = await apart(name);
      taken.get(name).push(results);
      if (runs !== "1") progress(table(results));
    }
  }
  const rows = [];
  for (const [name, each] of taken) {
    const results = medianRows(each);
    rows.push(...results);
    if (!write) continue;
    const all = keep(name, results);
    const missing = Object.keys(PARTS).filter((part) => !all[part]);
    if (missing.length === 0) writeDocs(Object.keys(PARTS).flatMap((part) => all[part]));
    else progress(`The page is written once these have run with --write too: ${missing.join(", ")}`);
  }
  console.log(table(rows));
}

if (process.send) {
  // The senders and readers of large streams in this process get the room that the command has.
  paceCollections();
  installPeers();
  const results = await PARTS[program.args[0]]({ data: await tpchFolder(), rounds: Number(rounds) });
  process.send(results, () => process.exit());
} else await runAll(program.args.length > 0 ? program.args : Object.keys(PARTS));
