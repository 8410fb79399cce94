import { setImmediate as nextPass } from "node:timers/promises";
import { afterEach, expect, test, vi } from "vitest";
import { noteConnection, paceBurst, shareEventLoop } from "../../lib/base/event-loop.js";

afterEach(() => vi.restoreAllMocks());

/** Starts many steps at once, each of which takes `ms` of a mocked clock, and counts those of each pass. */
async function stepsByPass(turn, count, ms, eachPass = () => {}) {
  // Other files may have left a connection noted.
  await turn();
  await nextPass();
  eachPass();
  let now = performance.now();
  vi.spyOn(performance, "now").mockImplementation(() => now);
  const order = [];
  for (let i = 0; i < count; i++) {
    const waiting = turn();
    const step = () => {
      now += ms;
      order.push(i);
    };
    // A step's work may lie several promises deep.
    if (waiting) waiting.then(() => Promise.resolve()).then(step);
    else step();
  }
  const passes = [order.length];
  while (order.length < count) {
    const before = order.length;
    eachPass();
    await nextPass();
    passes.push(order.length - before);
  }
  expect(order).toEqual(Array.from({ length: count }, (_, i) => i));
  return passes;
}

test.each([
  ["steps of long work", shareEventLoop],
  ["calls", paceBurst],
])("%s wait for the next pass once 2 ms are used", async (_, turn) => {
  expect(await stepsByPass(turn, 10, 0.8)).toEqual([3, 3, 3, 1]);
});

test("a burst of calls is counted too, and steps of long work are not", async () => {
  expect(await stepsByPass(paceBurst, 40, 0)).toEqual([16, 16, 8]);
  expect(await stepsByPass(shareEventLoop, 40, 0)).toEqual([40]);
});

test("while connections arrive, steps run in every eighth pass", async () => {
  const idle = Array(7).fill(0);
  expect(await stepsByPass(paceBurst, 20, 0, noteConnection)).toEqual([...idle, 16, ...idle, 4]);
});
