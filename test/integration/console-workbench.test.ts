// The console's workbench in Chromium, against a negotiator and two executors.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { afterAll, beforeAll, expect, test } from "vitest";
import { sized } from "../../lib/base/display.js";
import { planOf, readRoot, type } from "../cli/fixtures.js";
import {
  button,
  download,
  dropFile,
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
import { ferry, startExecutor, startNegotiator, tempFolder } from "../support/processes.js";
import { ENDLESS, MARKUP, useTables } from "./console-fixtures.js";

const JOIN = "SELECT kind, count(*) AS n FROM orders JOIN items USING (item) GROUP BY 1 ORDER BY 1";

const tables = useTables();
let browser, shop, stock, negotiator;

beforeAll(async () => {
  await tables.write();
  [browser, shop, stock] = await Promise.all([
    launchBrowser(),
    startExecutor(["--source-id", "shop", "--data", tables.shop, "--threads", "1", "--writable"]),
    startExecutor(["--source-id", "stock", "--data", tables.stock, "--profile", "parquet-reader"]),
  ]);
  negotiator = await startNegotiator([shop, stock]);
});

afterAll(() => Promise.all([browser?.close(), ...[negotiator, shop, stock].map((service) => service?.stop())]));

async function workbench(server = negotiator, options = {}) {
  const page = await openConsole(browser, server, "#/workbench", options);
  await editor(page).waitFor();
  return page;
}

const command = async (...args) => (await ferry([...args, "--server", negotiator.url])).bytes;
const edgesOf = (page) => region(page, "The split").locator(".edge").allInnerTexts();

test("a join is explained, run and measured, by keyboard alone, and its record has the same picture", async () => {
  const page = await workbench();
  await eventually(() => page.evaluate("document.activeElement.ariaLabel")).toBe("Query");
  await page.keyboard.insertText(JOIN);
  await page.keyboard.press("Control+Shift+Enter");
  await untilRun(page, "Not run");
  expect(await edgesOf(page)).toContainEqual(
    expect.stringMatching(/^stock → shop\n.*The Join also needs rows from shop$/s),
  );

  await page.keyboard.press("Control+Enter");
  await untilRun(page, "Done");
  expect(await rowsOf(page)).toEqual([
    ["tool", "33333"],
    ["toy", "66667"],
  ]);

  for (const key of ["Tab", "Tab", "Tab", "Tab", "ArrowRight"]) await page.keyboard.press(key);
  const { analysis } = JSON.parse(await command("explain", "--sql", JOIN, "--analyze", "--format", "json"));
  const moved = analysis.fragments.find(({ sourceId }) => sourceId === "stock");
  const edge = expect.stringContaining(`stock → shop\n3 rows · ${sized(moved.bytes)} · `);
  await eventually(() => edgesOf(page)).toContainEqual(edge);

  await page.keyboard.press("ArrowRight");
  const bar = (name) =>
    region(page, "The waterfall").getByRole("row", { name }).first().locator(".track span").boundingBox();
  const [whole, part] = [await bar(/^Execute in the negotiator/), await bar(/at stock/)];
  expect(part.x).toBeGreaterThan(whole.x);
  expect(part.width).toBeLessThan(whole.width);

  await link(page, "Record").click();
  await page.getByRole("heading", { name: "Split" }).waitFor();
  expect(await edgesOf(page)).toContainEqual(edge);
});

test("values are exact, markup is text, and the downloads are the command's", async () => {
  const page = await workbench();
  const fields = { a: type("fp32"), b: type("string") };
  const columns = {
    big: type("i64"),
    money: type("decimal", { precision: 38, scale: 10 }),
    at: type("precisionTimestamp", { precision: 9 }),
    [MARKUP]: type("string"),
    list: type("list", { type: type("i64") }),
    struct: type("struct", { types: Object.values(fields) }),
  };
  const root = readRoot("exact", columns, [...Object.keys(columns), ...Object.keys(fields)]);
  root.root.input.read.baseSchema.names = root.root.names;
  // As Windows PowerShell saves it.
  await dropFile(page, `${MARKUP}.json`, Buffer.from(`\ufeff${planOf(root)}`, "utf16le"));
  await untilRun(page, "Not run");
  await button(page, "Run").click();
  await untilRun(page, "Done");
  const NULL = "⟨NULL⟩";
  expect(await rowsOf(page)).toEqual([
    [
      "9223372036854775807",
      "1234567890123456789012345678.0123456789",
      "2024-02-29T23:59:59.123456789",
      "⟨empty⟩",
      "[9007199254740993,null]",
      `{"a":0.1,"b":"${MARKUP}"}`,
    ],
    ["-9007199254740993", "-0.0000000001", "1969-12-31T23:59:59.999999999", NULL, "[]", '{"a":null,"b":""}'],
    [NULL, NULL, NULL, "NULL", NULL, NULL],
    ["0", "0.0000000000", NULL, "⟨·⟩two⟨\\n⟩lines⟨\\u202e⟩", NULL, NULL],
    ["1", "1.0000000000", NULL, "=SUM(A1:A9)", NULL, NULL],
    ["2", "2.0000000000", NULL, MARKUP, NULL, NULL],
  ]);
  expect(await page.getByRole("columnheader", { name: MARKUP }).count()).toBe(1);
  expect(await page.locator("main img").count()).toBe(0);

  const plan = join(tempFolder({ "plan.json": planOf(root) }), "plan.json");
  const csv = await download(page, "Download CSV");
  expect(csv.toString()).toContain(",'=SUM(A1:A9),");
  await page.getByText("The CSV has an apostrophe before 1 cell.").waitFor();
  expect(csv).toEqual(await command("run", plan, "--format", "csv"));
  expect(await download(page, "Download JSON")).toEqual(await command("run", plan, "--format", "json"));
  expect(await download(page, "Download Arrow")).toEqual(await command("run", plan, "--format", "arrow"));
});

test("rows are paged across batches, columns are at hand, and a result with no rows says so", async () => {
  const page = await workbench();
  await runSql(page, "SELECT id, repeat('x', 20) AS filler FROM orders WHERE id <= 99950 ORDER BY id");
  const ids = async () => (await rowsOf(page)).map(([id]) => Number(id));
  const from = (first, length) => Array.from({ length }, (_, i) => first + i);
  expect(await ids()).toEqual(from(1, 100));
  await button(page, "Next page").click();
  await eventually(ids).toEqual(from(101, 100));
  await button(page, "Last page").click();
  await eventually(ids).toEqual(from(99901, 50));
  expect((await download(page, "Download CSV")).toString().split("\n")).toHaveLength(99952);

  await button(page, "orders shop").click();
  await region(page, "Tables and columns").getByText("quantity").waitFor();
  await runSql(page, "SELECT id FROM orders WHERE id < 0");
  await page.getByText("No rows", { exact: true }).waitFor();
});

test("a result beyond the page's limit is counted, shown in part, and not offered for download", async () => {
  const page = await workbench(shop);
  await runSql(page, "SELECT repeat('x', 800) || id AS long FROM orders");
  const notice = await page.getByText(/^These are the first/).innerText();
  const kept = Number(/first ([\d,]+) rows of 100,000 rows\.$/.exec(notice)[1].replaceAll(",", ""));
  expect(kept * 800).toBeLessThan(64 * 2 ** 20);
  expect(kept * 800).toBeGreaterThan(56 * 2 ** 20);
  expect(await page.getByRole("button", { name: /^Download/ }).count()).toBe(0);
  await button(page, "Show all of long in row 2").click();
  expect(await region(page.getByRole("dialog"), "The value").innerText()).toBe(`${"x".repeat(800)}2`);
});

test("a residual is not shown as rows, and its download finishes with the command", async () => {
  const page = await workbench(stock);
  await runSql(page, "SELECT kind, count(*) AS n FROM items GROUP BY 1 ORDER BY 1", "Handed back");
  expect(await page.locator(".handed-back").innerText()).toMatch(/no answer yet.*AGGREGATE.*3 rows from stock/is);
  expect(await page.locator("table, [aria-label^='Download ']").count()).toBe(0);

  const folder = tempFolder(
    unzipSync(await download(page, "Download the residual"), { filter: ({ name }) => !name.endsWith("/") }),
  );
  const [, finish] = (await page.locator(".command").innerText()).split("\n");
  const { stdout } = await ferry([...finish.split(" ").slice(1), "--format", "csv"], { cwd: folder });
  expect(stdout).toBe("kind,n\ntool,1\ntoy,2\n");

  await tab(page, "Split").click();
  expect(await region(page, "The split").locator(".why").first().innerText()).toMatch(/aggregate|sort/i);
  expect((await edgesOf(page))[0]).toBe("Result");
});

test("errors point at their place in SQL, in JSON and in the split", async () => {
  const page = await workbench();
  const marked = () => page.getByRole("alert").locator("mark").innerText();
  await runSql(page, "SELECT '😀',\n  '😀', quantty FROM orders", "Failed");
  expect(await page.getByRole("alert").innerText()).toMatch(/quantty.*quantity.*line 2, column 8/s);
  expect(await marked()).toBe("quantty");
  await button(page, "Go to it").click();
  expect(await editor(page).evaluate((area) => area.value.slice(area.selectionStart, area.selectionEnd))).toBe(
    "quantty",
  );

  const plan = JSON.parse(planOf(readRoot("orders", { id: type("i64") })));
  const beyond = { selection: { directReference: { structField: { field: 7 } }, rootReference: {} } };
  plan.relations[0].root.input.read.filter = { singularOrList: { value: beyond, options: [{ literal: { i64: 1 } }] } };
  await dropFile(page, "wrong.json", JSON.stringify(plan, undefined, 2));
  await eventually(() => page.getByRole("alert").innerText()).toContain("read.filter.singular_or_list.value.selection");
  expect(await marked()).toBe('"selection"');

  await dropFile(page, "empty.json", "");
  await eventually(() => page.getByRole("alert").innerText()).toContain('"empty.json" is empty');

  await button(page, "Back to the editor").click();
  await runSql(
    page,
    "SELECT id FROM orders WHERE id = (SELECT id FROM orders WHERE id < 3) ORDER BY quantity",
    "Failed",
  );
  expect(await region(page, "Rows").count()).toBe(0);
  await tab(page, "Split").click();
  expect(await page.locator(".card .failed").innerText()).toMatch(/^Filter.*It failed here$/s);
});

test("a dropped file that writes is only explained, until Run is pressed", async () => {
  const page = await workbench();
  await editor(page).fill("SELECT 'my draft'");
  await dropFile(page, "make.sql", "CREATE TABLE shop.made AS SELECT 1 AS one");
  await page.getByText("Running this plan changes data.").waitFor();
  const isMade = () => ["made", "made.parquet"].some((name) => existsSync(join(tables.shop, name)));
  expect(isMade()).toBe(false);
  await button(page, "Run").click();
  await untilRun(page, "Done");
  expect(isMade()).toBe(true);
  await button(page, "Previous query").click();
  await eventually(() => editor(page).inputValue()).toBe("SELECT 'my draft'");
  await page.getByText("Of an earlier query").waitFor();
});

test("Cancel stops the query at the executor behind the negotiator", async () => {
  const page = await workbench();
  await runSql(page, ENDLESS, "Running");
  const id = (await link(page, "Record").getAttribute("href")).split("/").at(-1);
  const stateAtShop = async () => {
    const response = await fetch(`${shop.url}/ferry.v1.OperatorService/GetCall`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ id }),
    });
    return (await response.json()).call?.state;
  };
  await eventually(stateAtShop).toBe("CALL_STATE_RUNNING");
  await button(page, "Cancel").click();
  await untilRun(page, "Cancelled");
  await eventually(stateAtShop).toBe("CALL_STATE_CANCELED");
});

test("every screen fits a narrow window, and the theme follows the system until it is switched", async () => {
  const page = await workbench(negotiator, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
  const overflow = () =>
    page.evaluate(() =>
      [...document.querySelectorAll("html, main, .top-bar")].map((box) => box.scrollWidth - box.clientWidth),
    );
  await runSql(page, JOIN);
  for (const name of ["Result", "Split", "Waterfall"]) {
    await tab(page, name).click();
    expect(await overflow(), name).toEqual([0, 0, 0]);
  }
  for (const [screen, content] of Object.entries({
    Sources: "Tables",
    Queries: "Recent calls",
    Capabilities: "What each side runs",
  })) {
    await link(page, screen).click();
    await region(page, content).waitFor();
    expect(await overflow(), screen).toEqual([0, 0, 0]);
  }
  const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)));
  expect(await red()).toBeLessThan(50);
  await button(page, "Use the light theme").click();
  await page.reload();
  await eventually(red).toBeGreaterThan(200);
});
