// TPC-H through an executor, against the same SQL on the same DuckDB in process, and against DataFusion.
import { createRequest } from "../../dist/lib/client/index.js";
import { sqlToPlan } from "../../dist/lib/frontend/sql/index.js";
import { startPython } from "../peers/processes.js";
import { expecting, through } from "../support/answers.js";
import { openDuckDb } from "../support/duckdb.js";
import { progress, race, timed } from "../support/measure.js";
import { PRODUCERS, summary, tpchQueries } from "../support/queries.js";
import { startService } from "../support/services.js";

/** JavaScript is compiled as it runs, and a service that has just started is still being interpreted. */
export async function warmUp({ client, tables }) {
  const call = through(client, createRequest(await sqlToPlan("SELECT * FROM region", { tables })));
  for (let i = 0; i < 2000; i++) await call();
}

export async function tpch({ data, rounds }) {
  const [executor, duckdb] = [await startService("executor", ["--data", data]), await openDuckDb(data)];
  const datafusion = startPython(process.env.DATAFUSION_PYTHON, "datafusion_consumer.py", data);
  await warmUp(executor);
  const times = Object.fromEntries(Object.keys(PRODUCERS).map((producer) => [producer, []]));
  for (const { name, plans } of await tpchQueries(executor.tables)) {
    const said = [];
    for (const [producer, { sql, request, file }] of Object.entries(plans)) {
      const sides = { duckdb: timed(() => duckdb.run(sql)), ferry: through(executor.client, request) };
      if (producer === "datafusion") sides.datafusion = () => datafusion.ask({ file });
      const ms = await race(sides, { rounds, check: expecting(`${name} from ${producer}`, await duckdb.rows(sql)) });
      times[producer].push({ name, ...ms });
      said.push(`${producer} ${ms.ferry.toFixed(0)}/${ms.duckdb.toFixed(0)} ms`.padEnd(24));
    }
    progress(`${name}  ${said.join("")}`);
  }
  duckdb.close();
  await Promise.all([executor.stop(), datafusion.stop()]);
  return [
    ...Object.entries(PRODUCERS).map(([producer, source]) => ({
      work: `TPC-H, ${source}`,
      against: "DuckDB in process",
      ...summary(times[producer], "duckdb"),
      limit: 1.05,
      worstLimit: 1.5,
    })),
    {
      work: `TPC-H, ${PRODUCERS.datafusion}`,
      against: "DataFusion 44",
      ...summary(times.datafusion, "datafusion"),
      limit: 1 / 2.5,
    },
  ];
}
