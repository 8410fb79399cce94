import { once } from "node:events";
import { expect, test } from "vitest";
import { Lanes } from "../../connectors/duckdb/lanes.js";

const { signal } = new AbortController();

/** One lane, which is held until `release`. */
function busyLanes() {
  const [lanes, done] = [new Lanes(1), new AbortController()];
  void lanes.run(() => once(done.signal, "abort"), { signal, repeatable: false });
  return { lanes, release: () => done.abort() };
}

test("work that outlasts its trial starts over in its turn", async () => {
  const { lanes, release } = busyLanes();
  const events: string[] = [];
  const slow = async (trial?: AbortSignal): Promise<string> => {
    events.push(trial ? "slow on trial" : "slow in the lane");
    if (trial) await once(trial, "abort");
    trial?.throwIfAborted();
    return "slow";
  };
  const waiting = [
    lanes.run(slow, { signal, repeatable: true }),
    lanes.run(async () => events.push("once"), { signal, repeatable: false }),
  ];
  await lanes.run(async () => events.push("quick"), { signal, repeatable: true });
  release();
  expect((await Promise.all(waiting))[0]).toBe("slow");
  expect(events).toEqual(["slow on trial", "quick", "slow in the lane", "once"]);
});

test("a caller who leaves the queue never starts, and a failure frees its lane", async () => {
  const { lanes, release } = busyLanes();
  const [call, started] = [new AbortController(), [] as string[]];
  const left = lanes.run(async () => started.push("left"), { signal: call.signal, repeatable: false });
  call.abort(new Error("gone"));
  await expect(left).rejects.toThrow("gone");
  release();
  await expect(lanes.run(() => Promise.reject(new Error("failed")), { signal, repeatable: false })).rejects.toThrow(
    "failed",
  );
  await lanes.run(async () => started.push("next"), { signal, repeatable: false });
  expect(started).toEqual(["next"]);
});
