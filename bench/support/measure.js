export const progress = (text) => console.error(text);

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => percentile(values, 0.5);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const geometricMean = (values) => Math.exp(sum(values.map(Math.log)) / values.length);

/** A side of a race from `work`, which returns a function that gives its rows. Only `work` is timed. */
export const timed = (work) => async () => {
  const start = performance.now();
  const rows = await work();
  return { ms: performance.now() - start, rows };
};

/**
 * The median milliseconds of each side. A side gives `{ ms, rows }`, with its rows or a function that gives them.
 * The sides take turns, so that whatever else the machine does falls on all. `check` sees the rows of every run after
 * the last, since the collection of its garbage would slow the next side.
 */
export async function race(sides, { warmUps = 1, rounds, check }) {
  const times = Object.keys(sides).map(() => []);
  const answers = [];
  for (let round = -warmUps; round < rounds; round++) {
    for (const [i, [name, side]] of Object.entries(sides).entries()) {
      const { ms, rows } = await side();
      answers.push({ name, rows });
      if (round >= 0) times[i].push(ms);
    }
  }
  for (const { name, rows } of answers) check(typeof rows === "function" ? await rows() : rows, name);
  return Object.fromEntries(Object.keys(sides).map((name, i) => [name, median(times[i])]));
}

export const duration = (ms) =>
  ms >= 1000 ? `${(ms / 1000).toFixed(1)} s` : `${ms >= 100 ? Math.round(ms) : Number(ms.toPrecision(2))} ms`;
