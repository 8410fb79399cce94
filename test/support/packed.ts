// The product as users get it. It is packed and installed once a run, whichever test files ask for it.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { projectDir, start } from "./processes.js";

// A user's shell has neither our node_modules/.bin on its PATH nor the variables of a running npm script.
const userEnv = {
  ...Object.fromEntries(Object.keys(process.env).flatMap((name) => (/^npm_/.test(name) ? [[name, undefined]] : []))),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_update_notifier: "false",
  NODE_ENV: "production",
};

export const startAsUser = (cwd, program, ...args) => start(program, args, { cwd, env: userEnv });

/** Runs a program as a user would, and expects it to succeed. */
export async function succeed(cwd, program, ...args) {
  const result = await startAsUser(cwd, program, ...args).exited;
  expect(result.status, `${program} ${args.join(" ")}\n${result.stdout}${result.stderr}`).toBe(0);
  return result;
}

/** A folder in the run's temporary one. The first worker to ask fills it, and the others wait for that. */
async function sharedFolder(name, fill) {
  const folder = join(tmpdir(), name);
  const outcome = `${folder}.outcome`;
  try {
    mkdirSync(folder);
    await fill(folder);
    writeFileSync(outcome, "");
  } catch (error) {
    if (error.code !== "EEXIST") writeFileSync(outcome, String(error));
  }
  while (!existsSync(outcome)) await sleep(100);
  const failure = readFileSync(outcome, "utf8");
  if (failure) throw new Error(failure);
  return folder;
}

/** The path of the tarball that `npm pack` makes of the checkout. */
export async function packedProduct() {
  const folder = await sharedFolder("packed", (to) => succeed(projectDir, "npm", "pack", "--pack-destination", to));
  return join(folder, readdirSync(folder)[0]);
}

/** A project that has installed that tarball, with no install script run. Others use it too, so change nothing. */
export const installedProduct = () =>
  sharedFolder("installed", async (app) => {
    writeFileSync(join(app, "package.json"), "{}");
    await succeed(app, "npm", "install", "--ignore-scripts", await packedProduct());
  });
