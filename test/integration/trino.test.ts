// One file, so that Trino starts once.
import { describe, test, vi } from "vitest";
import { samplesFor } from "../docs/samples.js";
import { templateTests } from "../extensions/remote-templates.js";
import { followWithServer, PRODUCTS } from "../support/documented.js";
import { EVENT_COLUMNS, EVENTS, smallInputTests } from "../support/small-inputs.js";
import { functionTests } from "../trino/functions.js";
import { keyTests } from "../trino/keys.js";
import { planTests } from "../trino/plans.js";
import { serviceTests } from "../trino/service.js";
import { sqlTests } from "../trino/sql.js";
import { useTrino } from "../trino/support.js";

vi.setConfig({ testTimeout: process.env.FERRY_LONG ? 3_600_000 : 900_000, hookTimeout: 300_000 });
const trino = useTrino();

describe("as a service", () => serviceTests(trino));
describe("functions", () => functionTests(trino));
describe("users' extensions", () =>
  templateTests("trino", async (options) => trino.executor(await trino.schema("memory"), options)));
describe("SQL", () => sqlTests(trino));
describe("join keys", () => keyTests(trino));
describe("inputs", () =>
  smallInputTests(async () => {
    const numbers = `SELECT 1000 * a + b AS i FROM UNNEST(sequence(0, ${EVENTS / 1000 - 1})) t(a), UNNEST(sequence(0, 999)) u(b)`;
    const path = await trino.schema("hive", (schema) => [
      `CREATE TABLE ${schema}.events AS SELECT ${EVENT_COLUMNS} FROM (${numbers})`,
    ]);
    return trino.executor(path);
  }));
describe("plans", () => planTests(trino));

test("the commands of docs/trino.md work", async () => {
  await trino.sql("CREATE SCHEMA IF NOT EXISTS hive.shop");
  await trino.sql(`CREATE TABLE IF NOT EXISTS hive.shop.products AS ${PRODUCTS}`);
  await followWithServer(samplesFor(import.meta.filename), 8080, trino.url);
});
