// Six million rows that pyarrow's Flight client sends, and has aggregated.
import { statSync } from "node:fs";
import { AGAINST, startFlightPair } from "../support/flight-pair.js";
import { duration, race } from "../support/measure.js";
import { streamIn } from "../support/streams.js";

export async function arrowIn({ data, rounds }) {
  const pair = await startFlightPair(data);
  const client = pair.newClient();
  const { jobs, path, check } = await streamIn(pair, data);
  const sides = { peer: () => client.ask(jobs.peer), ferry: () => client.ask(jobs.ferry) };
  const { ferry, peer } = await race(sides, { rounds, check });
  await pair.stop();
  return [
    {
      work: `Six million rows in and aggregated, ${Math.round(statSync(path).size / 2 ** 20)} MiB`,
      against: AGAINST,
      ferry: duration(ferry),
      peer: duration(peer),
      ratio: ferry / peer,
      limit: 1.5,
    },
  ];
}
