// All of lineitem to pyarrow's Flight client.
import { AGAINST, startFlightPair } from "../support/flight-pair.js";
import { race } from "../support/measure.js";
import { streamOut } from "../support/streams.js";

export async function scan({ data, rounds }) {
  const pair = await startFlightPair(data);
  const client = pair.newClient();
  const { jobs, check } = await streamOut(pair, data);
  const { bytes } = await client.ask(jobs.peer);
  const sides = Object.fromEntries(Object.entries(jobs).map(([side, job]) => [side, () => client.ask(job)]));
  const ms = await race(sides, { rounds, check });
  await pair.stop();
  const speed = (side) => `${Math.round(bytes / 2 ** 20 / (ms[side] / 1000))} MiB/s`;
  return Object.entries({ flightSql: "Flight SQL's `DoGet`", ferry: "`DoExchange`" }).map(([side, call]) => ({
    work: `All of \`lineitem\` by ${call}`,
    against: AGAINST,
    ferry: speed(side),
    peer: speed("peer"),
    ratio: ms[side] / ms.peer,
    limit: 1.05,
  }));
}
