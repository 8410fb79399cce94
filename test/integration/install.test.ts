import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { expectDemo } from "../cli/fixtures.js";
import { launchBrowser, link, openConsole, rowsOf, runSql } from "../support/browser.js";
import { installedProduct, startAsUser, succeed } from "../support/packed.js";
import { projectDir, tempFolder } from "../support/processes.js";
import { isLong } from "../support/seeds.js";

const MINUTES = 60_000;

let scratch;
let repository;

// The work tree as it is, committed to a repository of its own: nothing is built or installed in the checkout.
beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), "ferry-install-"));
  repository = join(scratch, "repository");
  const { stdout } = await succeed(projectDir, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of stdout.split("\0").filter((name) => name && existsSync(join(projectDir, name)))) {
    cpSync(join(projectDir, file), join(repository, file));
  }
  const git = (...args) => succeed(repository, "git", "-c", "user.name=test", "-c", "user.email=test@invalid", ...args);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "--no-verify", "--message", "Snapshot");
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Runs an installed demo with --serve, and a query in the console at the address that it prints. */
async function expectDemoAndConsole(app) {
  const demo = startAsUser(app, join(app, "node_modules/.bin/ferry"), "demo", "--serve");
  onTestFinished(() => demo.stop());
  const [, url] = await demo.waitFor(/ (http:\/\/127\.0\.0\.1:\d+)\/console\/$/m);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await openConsole(browser, { url });
  await link(page, "products").waitFor();
  await link(page, "Workbench").click();
  await runSql(page, "SELECT count(*) FROM sales JOIN products ON product = name");
  expect(await rowsOf(page)).toEqual([["200000"]]);

  const { status, stdout } = await demo.stop("SIGINT");
  expect(status).toBe(0);
  expectDemo(stdout);
  for (const [, pid] of stdout.matchAll(/\(process (\d+)\)/g))
    expect(() => process.kill(Number(pid), 0)).toThrow("ESRCH");
}

describe("outside the checkout", { timeout: 10 * MINUTES }, () => {
  test("npm start on a fresh clone runs the demo, and a second build does nothing", async () => {
    const clone = join(scratch, "clone");
    await succeed(scratch, "git", "clone", repository, clone);
    const first = await succeed(clone, "npm", "start");
    expectDemo(first.stdout);
    expect(first.stderr).not.toMatch(/npm warn/);

    const builtAt = () =>
      ["cli/main.js", "console/console.mjs"].map((file) => statSync(join(clone, "dist", file)).mtimeMs);
    const before = builtAt();
    expect(await succeed(clone, "npm", "run", "--silent", "build")).toMatchObject({ stdout: "", stderr: "" });
    expect(builtAt()).toEqual(before);

    rmSync(join(clone, "node_modules/commander"), { recursive: true });
    await succeed(clone, "npm", "run", "build");
    expect(existsSync(join(clone, "node_modules/commander"))).toBe(true);
    expect((await succeed(clone, "git", "status", "--porcelain")).stdout).toBe("");
  });

  test("the tarball works with no install script run, console included, and every export loads", async () => {
    const app = await installedProduct();
    await expectDemoAndConsole(app);

    const installed = join(app, "node_modules/substrait-ferry");
    const { exports } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
    for (const [subpath, { types }] of Object.entries(exports).filter(([name]) => name !== "./package.json")) {
      expect(existsSync(join(installed, types)), types).toBe(true);
      // Under --no-addons, loading native code is an error.
      const flags = subpath === "./executor" ? [] : ["--no-addons"];
      const script = `console.log(Object.keys(await import("${join("substrait-ferry", subpath)}")).length)`;
      const { stdout } = await succeed(app, process.execPath, ...flags, "--input-type=module", "--eval", script);
      expect(Number(stdout), subpath).toBeGreaterThan(0);
    }
  });

  // It builds as the clone does, and is packed as the tarball is.
  test.runIf(isLong)("a git URL installs, console included", async () => {
    const app = tempFolder({ "package.json": "{}" });
    await succeed(app, "npm", "install", `git+${pathToFileURL(repository)}`);
    await expectDemoAndConsole(app);
  });
});

test("the lock file names no registry", () => {
  expect(readFileSync(join(projectDir, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});
