// The console's other screens in Chromium, against a negotiator that authenticates its callers.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { planOf, readRoot, type } from "../cli/fixtures.js";
import {
  button,
  cellsOf,
  editor,
  eventually,
  launchBrowser,
  link,
  openConsole,
  region,
  rowsOf,
  runSql,
  tab,
  untilRun,
} from "../support/browser.js";
import { ferry, projectDir, startExecutor, startNegotiator } from "../support/processes.js";
import { ENDLESS, MARKUP, MARKUP_TABLE, useTables } from "./console-fixtures.js";

const CALLERS = [
  { name: MARKUP, token: "the-operator's-token", read: ["*"], operator: true },
  { name: "clerk", token: "the-clerk's-token", read: ["orders"] },
];
const [OPERATOR, CLERK] = CALLERS;

const tables = useTables();
let browser, shop, stock, negotiator;

const startStock = (...args) =>
  startExecutor([
    "--source-id",
    "stock",
    "--data",
    tables.stock,
    "--profile",
    "parquet-reader",
    "--disable-console",
    ...args,
  ]);

beforeAll(async () => {
  await tables.write();
  const auth = join(tables.root, "auth.json");
  writeFileSync(auth, JSON.stringify({ callers: CALLERS }));
  [browser, shop, stock] = await Promise.all([
    launchBrowser(),
    startExecutor(["--source-id", "shop", "--data", tables.shop, "--threads", "1"]),
    startStock(),
  ]);
  negotiator = await startNegotiator([shop, stock], ["--auth", auth, "--health-interval", "200ms"]);
});

afterAll(() => Promise.all([browser?.close(), ...[negotiator, shop, stock].map((service) => service?.stop())]));

async function signIn(page, { token }) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

async function consoleOf(caller, place = "") {
  const page = await openConsole(browser, negotiator, place);
  await signIn(page, caller);
  await button(page, "Sign out").waitFor();
  return page;
}

const tableNames = (page) => region(page, "Tables").getByRole("link").allInnerTexts();

test("--disable-console turns the page off", async () => {
  expect((await fetch(`${stock.url}/console/`)).status).toBe(404);
});

test("it asks for a token, shows what that is granted, and forgets all on signing out", async () => {
  const page = await openConsole(browser, negotiator);
  await signIn(page, { token: "a-wrong-token" });
  expect(await page.getByRole("alert").innerText()).toMatch(/token|caller/);
  await signIn(page, { token: ` Bearer ${CLERK.token} ` });
  await eventually(() => tableNames(page)).toEqual(["orders"]);
  await page.reload();
  await link(page, "Workbench").click();
  await runSql(page, "SELECT * FROM items", "Failed");
  await runSql(page, "SELECT max(id) FROM orders");
  expect(await rowsOf(page)).toEqual([["100000"]]);

  await button(page, "Sign out").click();
  await page.getByLabel("Token").waitFor();
  expect(await page.evaluate("JSON.stringify([sessionStorage, localStorage, document.cookie])")).toBe('[{},{},""]');
  await signIn(page, OPERATOR);
  await page.getByText("Nothing has run yet").waitFor();
  expect(await editor(page).inputValue()).toBe("");
});

test("tables are listed, searched, described and queried, whatever their names hold", async () => {
  const page = await consoleOf(OPERATOR);
  await eventually(() => cellsOf(region(page, "Tables"))).toEqual([
    [MARKUP_TABLE, "stock", "csv", "1", expect.any(String), expect.stringMatching(/ B$/)],
    [
      expect.stringMatching(/^brokenUnreadable.*cannot be read/),
      "shop",
      expect.any(String),
      "–",
      "–",
      expect.any(String),
    ],
    ["exact", "shop", "parquet", "6", "6", expect.stringMatching(/B$/)],
    ["items", "stock", "csv", "2", expect.any(String), expect.stringMatching(/ B$/)],
    ["orders", "shop", "parquet", "3", "100,000", expect.stringMatching(/B$/)],
  ]);
  expect(await page.locator(".caller").innerText()).toContain(MARKUP);

  await page.keyboard.press("/");
  await page.keyboard.type("STOCK <b");
  await eventually(() => tableNames(page)).toEqual([MARKUP_TABLE]);
  await link(page, MARKUP_TABLE).click();
  await eventually(() => cellsOf(region(page, "Columns"))).toEqual([[MARKUP, "string", "VARCHAR"]]);
  await button(page, "Query it").click();
  await eventually(() => editor(page).inputValue()).toContain("FROM");
  await button(page, "Run").click();
  await untilRun(page, "Done");
  expect(await rowsOf(page)).toEqual([["<script>alert(2)</script>"]]);
  await link(page, "Record").click();
  await region(page, "The split").getByText("<b class=").waitFor();
  expect(await page.locator("main :is(img, script, b[class])").count()).toBe(0);
});

test("the matrix is searched, and two sides' differences are the command's", async () => {
  const page = await consoleOf(OPERATOR, "#/capabilities");
  const search = page.getByRole("searchbox");
  await search.fill("relations fil");
  await eventually(() => cellsOf(region(page, "What each side runs"))).toEqual([["FILTER", "relation", "Yes", "Yes"]]);
  await search.fill("relations sort");
  await eventually(() => cellsOf(region(page, "What each side runs"))).toEqual([["SORT", "relation", "Yes", "No"]]);

  await tab(page, "Differences").click();
  const differences = async () => (await cellsOf(region(page, "Differences"))).filter((row) => row.length === 3);
  await eventually(differences).toEqual([["SORT", "yes", "–"]]);

  const buffer = readFileSync(join(projectDir, "extensions/acero.yaml"));
  await page.locator(".page input[type=file]").setInputFiles({ name: "acero.yaml", mimeType: "text/yaml", buffer });
  await page.getByRole("columnheader", { name: "Only acero.yaml" }).waitFor();
  await page.getByLabel("First side").selectOption("stock");
  await search.fill("relations");
  const { stdout } = await ferry(["capabilities", "--server", stock.url, "--diff", "acero"]);
  const relations = /^relations\n(.*?)^\S/ms.exec(stdout)[1].match(/(?<=^ {2})\S+/gm);
  expect(relations).toContain("AGGREGATE");
  await eventually(async () => (await differences()).map(([name]) => name)).toEqual(relations);
});

test("a caller sees only its own calls, and an operator sees and cancels anyone's", async () => {
  const operator = await consoleOf(OPERATOR, "#/workbench");
  const clerk = await consoleOf(CLERK, "#/workbench");
  const idOf = async (page) => (await link(page, "Record").getAttribute("href")).split("/").at(-1);
  await runSql(operator, "SELECT count(*) FROM items");
  const operators = await idOf(operator);
  await link(operator, "Queries").click();
  await runSql(clerk, ENDLESS, "Running");
  const clerks = await idOf(clerk);
  await link(clerk, "Queries").click();
  await link(region(clerk, "Running"), clerks).waitFor();

  await eventually(() => cellsOf(region(operator, "Running"))).toEqual([
    expect.arrayContaining(["Running", "clerk", "shop.orders", "shop"]),
  ]);
  await button(operator, `Cancel ${clerks}`).click();
  await region(operator, "Recent").getByRole("row", { name: clerks }).getByText("Cancelled").waitFor();
  await link(region(operator, "Recent"), operators).waitFor();

  await link(region(clerk, "Recent"), clerks).waitFor();
  expect(await link(clerk, operators).count()).toBe(0);
  await clerk.goto(`${negotiator.url}/console/#/queries/${operators}`);
  await clerk.getByText("No such call").waitFor();
  await link(clerk, "Workbench").click();
  expect(await clerk.getByRole("alert").innerText()).toMatch(/cancel/i);

  await link(operator, clerks).click();
  const split = await region(operator, "The split").innerText();
  expect(split).toMatch(/Read\norders/);
  expect(split).not.toContain("1000003");
});

test("a call whose work was handed back is not listed as done", async () => {
  const page = await consoleOf(CLERK, "#/workbench");
  await runSql(page, planOf(readRoot("items", { kind: type("string") })), "Handed back");
  await link(page, "Queries").click();
  await eventually(async () => (await cellsOf(region(page, "Recent")))[0]?.[1]).toBe("Handed back");
});

test("a source that goes down is shown so, fails its queries by name, and comes back", async () => {
  const page = await consoleOf(OPERATOR);
  const health = () => page.locator(".source header .badge").allInnerTexts();
  await eventually(health).toEqual(["Healthy", "Healthy"]);
  await stock.stop("SIGKILL");
  await eventually(health).toEqual(["Healthy", "Down"]);
  await page
    .getByRole("row", { name: /^items/ })
    .getByText("Source down")
    .waitFor();

  await link(page, "Workbench").click();
  await runSql(page, "SELECT count(*) FROM items", "Failed");
  expect(await page.getByRole("alert").innerText()).toMatch(/stock.*unavailable/s);

  stock = await startStock("--port", new URL(stock.url).port);
  await link(page, "Sources").click();
  await eventually(health).toEqual(["Healthy", "Healthy"]);

  await negotiator.stop("SIGKILL");
  await eventually(health).toEqual(["Unknown", "Unknown"]);
  expect(await page.getByRole("alert").first().innerText()).toContain("No answer came from the server");
});
