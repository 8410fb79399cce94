// Debian's Chromium, for the tests of the web console. No browser is downloaded.
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";

const WAIT_MS = 30_000;

export function launchBrowser() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find((file) => existsSync(file));
  if (executablePath === undefined) throw new Error("chromium is not on the PATH. Install Debian's, as .ci/run does.");
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-gpu", "--disable-quic"];
  // No name resolves, so the browser reaches only the loopback address that it is given.
  return chromium.launch({
    executablePath,
    args: [...args, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

/**
 * A new user's tab on a server's console. The test fails if the page throws, opens a dialog, breaks its content
 * security policy, or asks another server for anything.
 */
export async function openConsole(browser, { url }, place = "", options = {}) {
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(WAIT_MS);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => new URL(request.url()).origin === url || faults.push(request.url()));
  await page.exposeFunction("reportViolation", (directive) => faults.push(`a violation of ${directive}`));
  await page.addInitScript(
    'addEventListener("securitypolicyviolation", (event) => reportViolation(event.violatedDirective))',
  );
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  await page.goto(`${url}/console/${place}`);
  return page;
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });
export const region = (within, name) => within.getByRole("region", { name, exact: true });
export const tab = (page, name) => page.getByRole("tab", { name, exact: true });
export const editor = (page) => page.getByRole("textbox", { name: "Query" });

export const eventually = (read) => expect.poll(read, { timeout: WAIT_MS, interval: 100 });

/** Waits until the workbench's run is in this state. */
export const untilRun = (page, state) =>
  page
    .locator(".progress .badge", { hasText: new RegExp(`^(${state}|Failed)$`) })
    .innerText()
    .then(async (found) => expect(found, await region(page, "Input").innerText()).toBe(state));

export async function runSql(page, sql, state = "Done") {
  await editor(page).fill(sql);
  await button(page, state === "Not run" ? "Explain" : "Run").click();
  await untilRun(page, state);
}

/** The body of the table in a region, as text. What is drawn as a mark, such as NULL, is in ⟨⟩. */
export const cellsOf = (within) =>
  within.locator("tbody tr").evaluateAll((rows) => {
    const textOf = (node) => (node.className === "mark" ? `⟨${node.textContent}⟩` : node.textContent);
    return rows.map((row) => [...row.cells].map((cell) => [...cell.childNodes].map(textOf).join("")));
  });

/** The result's rows on the page, without their numbers. */
export const rowsOf = async (page) => (await cellsOf(region(page, "Rows"))).map((row) => row.slice(1));

export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFileSync(await file.path());
}

export const dropFile = (page, name, content) =>
  page.evaluate(
    ([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    [name, [...Buffer.from(content)]],
  );
