// A tiny query over Flight: one at a time, and from 32 clients at once.
import { AGAINST, startFlightPair } from "../support/flight-pair.js";
import { duration, median, percentile, race } from "../support/measure.js";
import { tinyQuery, WARM_UP_CALLS } from "../support/tiny-query.js";

const CALLS = 640;

export async function tiny({ data, rounds }) {
  const pair = await startFlightPair(data);
  const client = pair.newClient();
  const { jobs, check } = await tinyQuery(pair, data);

  async function from(clients, warmUps) {
    const times = { peer: [], ferry: [] };
    const side = (name) => async () => {
      const answer = await client.ask({ ...jobs[name], clients, calls: CALLS / clients });
      times[name].push(answer.times);
      return answer;
    };
    const ms = await race({ peer: side("peer"), ferry: side("ferry") }, { warmUps, rounds, check });
    const [ferry, peer] = ["ferry", "peer"].map((name) => {
      const all = times[name].slice(warmUps).flat();
      const latency = `p50 ${duration(median(all))}, p99 ${duration(percentile(all, 0.99))}`;
      return { p50: median(all), latency, rate: (CALLS * 1000) / ms[name] };
    });
    return { ferry, peer };
  }
  const [alone, crowd] = [await from(1, WARM_UP_CALLS / CALLS), await from(32, 1)];
  await pair.stop();
  const busy = ({ rate, latency }) => `${Math.round(rate).toLocaleString("en-US")} calls/s, ${latency}`;
  return [
    {
      work: "A tiny query",
      against: AGAINST,
      ferry: alone.ferry.latency,
      peer: alone.peer.latency,
      ratio: alone.ferry.p50 / alone.peer.p50,
      limit: 2,
    },
    {
      work: "A tiny query, 32 clients",
      against: AGAINST,
      ferry: busy(crowd.ferry),
      peer: busy(crowd.peer),
      ratio: crowd.peer.rate / crowd.ferry.rate,
    },
  ];
}
