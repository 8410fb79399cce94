// The slowest of a client's tiny queries while another client streams a large table in or out.
import { startFlightPair } from "../support/flight-pair.js";
import { duration, median, percentile } from "../support/measure.js";
import { streamIn, streamOut } from "../support/streams.js";
import { tinyQuery, WARM_UP_CALLS } from "../support/tiny-query.js";

const IDLE_CALLS = 1000;
const CALLS_AT_A_TIME = 20;

export async function beside({ data, rounds }) {
  const pair = await startFlightPair(data);
  const [caller, streamer] = [pair.newClient(), pair.newClient()];
  const tiny = await tinyQuery(pair, data);

  async function tinyCalls(calls) {
    const { starts, times, rows } = await caller.ask({ ...tiny.jobs.ferry, clients: 1, calls });
    tiny.check(rows, "ferry");
    return times.map((ms, i) => ({ start: starts[i], ms }));
  }

  /** The times of the tiny queries that began while one stream ran. */
  async function timesBeside({ jobs, check }) {
    const calls = [];
    let isOver = false;
    const streaming = streamer.ask(jobs.ferry).finally(() => {
      isOver = true;
    });
    while (!isOver) calls.push(...(await tinyCalls(CALLS_AT_A_TIME)));
    const stream = await streaming;
    check(stream.rows, "ferry");
    return calls.filter(({ start }) => start >= stream.start && start < stream.start + stream.ms).map(({ ms }) => ms);
  }

  const streams = { out: await streamOut(pair, data), in: await streamIn(pair, data) };
  await tinyCalls(WARM_UP_CALLS);
  const idle = median((await tinyCalls(IDLE_CALLS)).map(({ ms }) => ms));
  const rows = [];
  for (const [direction, stream] of Object.entries(streams)) {
    await timesBeside(stream);
    const times = [];
    for (let round = 0; round < rounds; round++) times.push(...(await timesBeside(stream)));
    const p99 = percentile(times, 0.99);
    rows.push({
      work: `A tiny query while a call streams ${direction}`,
      against: "Its p50 when idle",
      ferry: `p50 ${duration(median(times))}, p99 ${duration(p99)}`,
      peer: `p50 ${duration(idle)}`,
      ratio: p99 / idle,
      limit: 10,
    });
  }
  await pair.stop();
  return rows;
}
