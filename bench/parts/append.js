// What a line that is appended to a large CSV file costs the next query on it.
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { query } from "../../dist/lib/client/index.js";
import { expecting } from "../support/answers.js";
import { duration, race, timed } from "../support/measure.js";
import { startService } from "../support/services.js";

const BLOCK = { rows: 100_000, count: 40 };
const line = (n) => `${1_000_000 + n},1,${(n % 9000) + 1000}.25,2024-01-31,some words of a note\n`;

export async function append({ rounds }) {
  const home = mkdtempSync(join(tmpdir(), "ferry-bench-"));
  process.once("exit", () => rmSync(home, { recursive: true, force: true }));
  const path = join(home, "log.csv");
  appendFileSync(path, "id,one,amount,day,note\n");
  const block = Array.from({ length: BLOCK.rows }, (_, n) => line(n)).join("");
  for (let i = 0; i < BLOCK.count; i++) appendFileSync(path, block);
  let rows = BLOCK.rows * BLOCK.count;
  const { client, stop } = await startService("executor", ["--data", home]);
  const total = timed(async () => {
    const table = await query(client, "SELECT sum(one)::int FROM log").table();
    const written = rows;
    return () => table.toArray().map((row) => [row.toArray()[0] - written]);
  });
  const grown = () => {
    appendFileSync(path, line(rows++));
    return total();
  };
  const check = expecting("the sum less the lines written", [[0]]);
  const ms = await race({ ferry: grown, peer: total }, { rounds, check });
  await stop();
  return [
    {
      work: "A sum over 200 MB of CSV that has gained a line",
      against: "Unchanged",
      ferry: duration(ms.ferry),
      peer: duration(ms.peer),
      ratio: ms.ferry / ms.peer,
    },
  ];
}
