// Brings a checkout up to date: dependencies, generated code, dist/. Each step is skipped if nothing changed.
// It runs before anything is installed, so it is JavaScript and imports only Node.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { installDependencies } from "./install.js";
import { run } from "./run.js";

const SOURCES = ["cli", "connectors", "lib", "services"];
const STAMP = ".stamp";

process.chdir(join(import.meta.dirname, ".."));
process.env.PATH = join(process.cwd(), "node_modules", ".bin") + delimiter + process.env.PATH;

installDependencies();
rebuild(
  "lib/gen",
  () => ["proto", "buf.yaml", "buf.gen.yaml", "package-lock.json"],
  () => run("buf", ["generate"]),
);
rebuild(
  "dist",
  () => [...SOURCES, "tsconfig.json", "scripts/bundle.js", "package-lock.json"],
  () => {
    run("tsc", ["-p", "tsconfig.json"]);
    removeOrphans();
    run("node", ["scripts/bundle.js"]);
    chmodSync("dist/cli/main.js", 0o755);
  },
);
rebuild("dist/console", consoleInputs, () => {
  run("tsc", ["-p", "console/tsconfig.json"]);
  run("node", ["scripts/bundle-console.js"]);
});

/** With the modules of lib/ that the last bundle held, so that a change to any other costs no new one. */
function consoleInputs() {
  const list = "dist/console/.modules";
  const modules = existsSync(list) ? readFileSync(list, "utf8").split("\n").filter(existsSync) : [];
  return ["console", "scripts/bundle-console.js", "tsconfig.json", "package-lock.json", ...modules];
}

/** The stamp lies in the output folder, so that deleting the folder also forces the step. */
function rebuild(output, inputs, build) {
  const stamp = join(output, STAMP);
  const before = inputs();
  const current = fingerprint(before);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === current) return;
  rmSync(stamp, { force: true });
  build();
  const after = inputs();
  writeFileSync(stamp, after.join() === before.join() ? current : fingerprint(after));
}

function fingerprint(inputs) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesUnder)) {
    const { size, mtimeMs } = statSync(file);
    hash.update(`${file}\0${size}\0${mtimeMs}\0`);
  }
  return hash.digest("hex");
}

function filesUnder(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesUnder(join(path, name)));
}

/** tsc leaves the output of a deleted source behind, and it would be packed. */
function removeOrphans() {
  for (const file of filesUnder("dist")) {
    const source = file.slice("dist/".length).replace(/\.(d\.ts|js)$/, ".ts");
    if (source.endsWith(".ts") && !existsSync(source)) rmSync(file);
  }
}
