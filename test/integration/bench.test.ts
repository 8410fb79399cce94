import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { medianRows } from "../../bench/support/report.js";

// The benchmarks take too long for CI, and import the build's modules, whose names the compiler does not check for them.
test("every part of the benchmark loads", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["bench/index.js", "--help"]);
  expect(stdout).toContain('"tpch"');
});

test("a row of several runs has their median ratio, and their median worst query", () => {
  const run = (ratio, worst) => [{ ferry: `${ratio} s`, ratio, worst: { name: `q${worst}`, ratio: worst } }];
  expect(medianRows([run(3, 5), run(1, 4), run(2, 9)])).toEqual(run(2, 5));
});
