// Builds the web console into dist/console: one script, one style sheet, two fonts, and the licences of what they hold.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { build } from "rolldown";

const dir = "dist/console";

/** What takes the place of a module that needs Node. */
const STAND_INS = new Map([
  ["node:buffer", "console/platform/buffer.ts"],
  ["lib/arrow/unpack.js", "console/platform/unpack.ts"],
  ["lib/base/saved-encoding.js", "console/platform/saved-encoding.ts"],
]);

const FONTS = [
  ["sans.woff2", "node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2"],
  ["mono.woff2", "node_modules/@fontsource-variable/jetbrains-mono/files/jetbrains-mono-latin-wght-normal.woff2"],
];

const fromRoot = (path) => relative(".", path).replaceAll(sep, "/");

const forBrowsers = {
  name: "for-browsers",
  resolveId: {
    filter: { id: /^node:|\/(unpack|saved-encoding)\.js$/ },
    handler(id, importer) {
      const standIn = STAND_INS.get(id.startsWith(".") ? fromRoot(join(importer, "..", id)) : id);
      if (standIn) return resolve(standIn);
      // A module of lib/ may import Node for a part that the page does not use.
      return id.startsWith("node:") ? { id, external: true, moduleSideEffects: false } : undefined;
    },
  },
};

rmSync(dir, { recursive: true, force: true });
const { output } = await build({
  input: "console/main.tsx",
  platform: "browser",
  tsconfig: "console/tsconfig.json",
  plugins: [forBrowsers],
  transform: { inject: { Buffer: [resolve(STAND_INS.get("node:buffer")), "Buffer"] } },
  treeshake: { moduleSideEffects: [{ test: /^(?!.*node_modules).*[\\/]lib[\\/]/, sideEffects: false }] },
  output: { dir, entryFileNames: "console.mjs", codeSplitting: false, minify: true },
});

const [{ imports, modules }] = output;
if (imports.length > 0) {
  const users = `see what console/ imports from lib/, and STAND_INS in ${fromRoot(import.meta.filename)}`;
  throw new Error(`The console uses ${imports.join(" and ")}, which a browser lacks: ${users}`);
}

const styles = readdirSync("console/styles").sort();
writeFileSync(join(dir, "console.css"), styles.map((name) => readFileSync(join("console/styles", name))).join("\n"));
for (const name of ["index.html", "icon.svg"]) cpSync(join("console", name), join(dir, name));
for (const [name, source] of FONTS) cpSync(source, join(dir, name));

const held = [...Object.keys(modules).filter(existsSync).map(fromRoot), ...FONTS.map(([, source]) => source)];
const packages = new Set(held.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
writeFileSync(join(dir, "licenses.txt"), [...packages].sort().map(licenceOf).join("\n\n"));
writeFileSync(join(dir, ".modules"), held.filter((file) => file.startsWith("lib/")).join("\n"));

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8"));
  return [`== ${name} ${version} (${license})`, ...texts].join("\n\n");
}
