import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const root = join(import.meta.dirname, "../..");

/** Top to bottom. Folders in one row may import each other, but for the two services. */
const LAYERS = [
  ["cli"],
  ["services/negotiator", "services/executor"],
  ["connectors"],
  ["lib/client", "lib/frontend", "lib/connector"],
  ["lib/server"],
  ["lib/workers"],
  ["lib/transport"],
  ["lib/telemetry"],
  ["lib/planner"],
  ["lib/substrait", "lib/capabilities", "lib/arrow"],
  ["lib/functions"],
  ["lib/plan"],
  ["lib/base"],
  ["lib/gen"],
];
const written = LAYERS.flat().filter((folder) => folder !== "lib/gen");
const level = (folder) => LAYERS.findIndex((row) => row.includes(folder));

/** Lints a tree of `{ file: source }` under the project's configuration, and names the files that it refuses. */
function refused(sources) {
  const dir = mkdtempSync(join(tmpdir(), "ferry-layers-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const { $schema, vcs, ...config } = JSON.parse(readFileSync(join(root, "biome.json"), "utf8"));
  for (const [file, text] of Object.entries({ ...sources, "biome.json": JSON.stringify(config) })) {
    mkdirSync(dirname(join(dir, file)), { recursive: true });
    writeFileSync(join(dir, file), text);
  }
  const args = ["lint", "--reporter=github", "--max-diagnostics=none"];
  const { stdout } = spawnSync(join(root, "node_modules/.bin/biome"), args, { cwd: dir, encoding: "utf8" });
  const found = stdout.matchAll(/^::error title=lint\/style\/noRestrictedImports,file=([^,]+)/gm);
  return [...found].map(([, file]) => file.replace(`${dir}/`, "")).sort();
}

test("the linter refuses exactly the imports that point up or from one service to the other", () => {
  const sources = {};
  const expected = [];
  for (const from of written) {
    for (const to of LAYERS.flat().filter((folder) => folder !== from)) {
      const name = to.replace("/", "-");
      const files = {
        [`${from}/${name}.ts`]: `export { x } from "${relative(from, to)}/x.js";`,
        [`${from}/a/b/${name}.ts`]: `await import("../../${relative(from, to)}/c/x.js");`,
      };
      Object.assign(sources, files);
      const isSideways = level(from) === 1 && (level(to) === 1 || (to === "connectors" && from.endsWith("negotiator")));
      if (level(to) < level(from) || isSideways || from === "connectors") expected.push(...Object.keys(files));
    }
  }
  expect(refused(sources)).toEqual(expected.sort());
});

test("a connector may import the public library, and nothing behind it", () => {
  const sources = {
    "connectors/trino/a.ts": 'export { x } from "../../lib/connector/index.js";',
    "connectors/trino/b.ts": 'export { x } from "../../lib/connector/sql/compile.js";',
    "connectors/duckdb/c.ts": 'export { x } from "../../lib/plan/types.js";',
  };
  expect(refused(sources)).toEqual(["connectors/duckdb/c.ts", "connectors/trino/b.ts"]);
});

test("the console may import the libraries, and neither the command nor a service", () => {
  const sources = Object.fromEntries(
    ["cli", "connectors", "lib", "services"].map((to) => [
      `console/a/${to}.ts`,
      `export { x } from "../../${to}/x.js";`,
    ]),
  );
  expect(refused(sources)).toEqual(["console/a/cli.ts", "console/a/connectors.ts", "console/a/services.ts"]);
});

test("only its connector may import DuckDB", () => {
  const files = [...written, "connectors/trino"].map((from) => `${from}/x.ts`);
  const all = [...files, "connectors/duckdb/x.ts"].map((file) => [file, 'export { x } from "@duckdb/node-api";']);
  expect(refused(Object.fromEntries(all))).toEqual(files.sort());
});

test("every source folder has its place in the list", () => {
  const folders = ["lib", "services"].flatMap((top) => readdirSync(join(root, top)).map((name) => `${top}/${name}`));
  expect(LAYERS.flat()).toEqual(expect.arrayContaining(folders));
});
