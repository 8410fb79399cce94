import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { convertPlan } from "../../lib/client/convert.js";
import { connect, runPlan } from "../../lib/client/index.js";
import { runWhole } from "../support/answers.js";
import { useExecutors } from "../support/executors.js";
import { ferry, projectDir, startExecutor } from "../support/processes.js";
import { isLong } from "../support/seeds.js";
import { additions, SHAPES, TABLE } from "../versions/deep-plans.js";
import { datafusionPython } from "../versions/engines.js";

const folder = mkdtempSync(join(tmpdir(), "ferry-deep-"));
const data = [mkdtempSync(join(folder, "data-"))];
const descriptors = join(folder, "substrait.binpb");
const executor = useExecutors();

beforeAll(() => {
  for (const [name, text] of Object.entries(TABLE)) writeFileSync(join(data[0], name), text);
  const args = ["build", "--path", "proto/substrait", "--as-file-descriptor-set", "--output", descriptors];
  execFileSync(join(projectDir, "node_modules/.bin/buf"), args, { cwd: projectDir });
});
afterAll(() => rmSync(folder, { recursive: true }));

const sorted = ({ rows }) => rows.map(([value]) => BigInt(value)).sort((a, b) => Number(a - b));

function parsedByPython(plans) {
  const files = plans.map(({ encoding }, i) => {
    const file = join(folder, `${i}.${encoding.case}`);
    writeFileSync(file, encoding.value);
    return file;
  });
  const script = join(import.meta.dirname, "parse-plans.py");
  return execFileSync(datafusionPython(), [script, descriptors, ...files], { encoding: "utf8" })
    .trim()
    .split("\n");
}

const shapes = Object.entries(SHAPES).filter(([name]) => isLong || !["a nested CASE", "a union"].includes(name));

describe.each(shapes)("%s", { timeout: 600_000 }, (_, { size, plan, values }) => {
  test("runs whole", async () => {
    expect(sorted(await runWhole(await executor({ data }), plan(size)))).toEqual(values);
  });

  test("runs split, through a residual for a release without detached parts, which Python reads", async () => {
    const scanner = await executor({ data, profile: "parquet-reader" });
    const { residual, fragments } = await runPlan(scanner, plan(size));
    expect(parsedByPython([residual])).toEqual(["parsed"]);
    expect(sorted(await runWhole(await executor(), residual, { inputs: fragments }))).toEqual(values);
  });

  test("is converted into what Python reads", async () => {
    expect(parsedByPython([await convertPlan(plan(size), { encoding: "binary", maxDepth: 100 })])).toEqual(["parsed"]);
  });
});

test("Python's protobuf refuses the plan that ferry convert --max-depth 100 makes readable", {
  timeout: 600_000,
}, async () => {
  const convert = async (depth) => {
    const { bytes } = await ferry(["convert", "-", "--format", "binary", "--max-depth", depth], {
      input: additions(40),
    });
    return { encoding: { case: "binary", value: bytes } };
  };
  expect(parsedByPython([await convert("1000"), await convert("100")])).toEqual(["refused: DecodeError", "parsed"]);
});

/** `levels` casts inside each other in a filter, written from the inside out. */
function deepBinary(levels) {
  const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);
  const [heads, numbers] = [[], [...Array(levels).fill([2, 11]).flat(), 3, 2, 1, 3]];
  let length = 0;
  for (const number of numbers) {
    heads.push([number * 8 + 2, ...varint(length)]);
    length += heads.at(-1).length;
  }
  return Uint8Array.from(heads.reverse().flat());
}

test("200,000 levels get resource_exhausted, and the server goes on", { timeout: 600_000 }, async ({
  onTestFinished,
}) => {
  const server = await startExecutor(["--data", data[0]]);
  const client = connect(server.url);
  onTestFinished(async () => {
    client.close();
    await server.stop();
  });
  for (const plan of [additions(200_000), deepBinary(200_000)]) {
    await expect(runPlan(client, plan)).rejects.toMatchObject({
      code: "resource_exhausted",
      problem: expect.stringContaining("nested deeper"),
    });
    expect(sorted(await runWhole(client, additions(2)))).toEqual([3n, 4n, 5n]);
  }
});
