import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { NativeConnection } from "../../connectors/duckdb/native/connection.js";
import {
  engineOn,
  failure,
  folder,
  inputOf,
  newSession,
  piecesOf,
  queryOf,
  rowsOf,
  scan,
  schemaOf,
  sessionOf,
} from "../duckdb/support.js";
import { readRows } from "../support/arrow.js";

const ENDLESS = "range(1000000000000000) t(i)";
const ENDLESS_ROWS = queryOf(`SELECT i FROM ${ENDLESS}`, "i64");
const ENDLESS_SUM = queryOf(`SELECT max(hash(i) % 7)::BIGINT FROM ${ENDLESS}`, "i64?");
const ENDLESS_SEARCH = queryOf(`SELECT i FROM ${ENDLESS} WHERE hash(i) = 1`, "i64");

describe("back-pressure", () => {
  test("the engine computes only a little more than has been taken", async () => {
    const engine = await engineOn();
    const [reader, watcher] = [await sessionOf(engine), await sessionOf(engine)];
    await watcher.run("CREATE SEQUENCE computed");
    const computed = async () => Number((await rowsOf(watcher, "SELECT nextval('computed')", "i64"))[0]?.[0]);
    const pieces = reader.query(queryOf(`SELECT nextval('computed') FROM ${ENDLESS}`, "i64"))[Symbol.asyncIterator]();
    await pieces.next();
    // Two looks in a row differ only by the look itself once the query has stopped.
    let [before, now] = [0, await computed()];
    while (now > before + 1 && now < 5_000_000) {
      await sleep(100);
      [before, now] = [now, await computed()];
    }
    expect(now).toBeLessThan(5_000_000);
    for (let taken = 0; taken <= now; ) taken += (await pieces.next()).value.rows;
    expect(await computed()).toBeGreaterThan(now + 1);
  });

  test("leaving the loop early frees the session", async () => {
    const session = await newSession();
    for await (const { rows } of session.query(ENDLESS_ROWS)) if (rows > 0) break;
    expect(await rowsOf(session, "SELECT 1", "i32")).toEqual([[1]]);
  });
});

describe("cancellation", () => {
  const reason = new Error("the caller left");

  test("stops a query at any moment, with the signal's reason", async () => {
    const engine = await engineOn();
    const slowToPlan = queryOf(Array(300).fill(`(${ENDLESS_SUM.sql})`).join(" UNION ALL "), "i64?");
    for (const query of [ENDLESS_SUM, ENDLESS_SEARCH, ENDLESS_ROWS, slowToPlan]) {
      for (const delay of [0, 1, 3, 40]) {
        const call = new AbortController();
        const session = await sessionOf(engine, call.signal);
        setTimeout(() => call.abort(reason), delay);
        expect(await failure(piecesOf(session, query))).toBe(reason);
        await session.close();
      }
    }
  });

  test("stops a query whose start has made DuckDB forget the interrupt", async () => {
    const call = new AbortController();
    const session = await sessionOf(await engineOn(), call.signal);
    const { stream } = NativeConnection.prototype;
    const starting = vi.spyOn(NativeConnection.prototype, "stream").mockImplementation(function (query) {
      call.abort(reason);
      return stream.call(this, query, new AbortController().signal);
    });
    onTestFinished(() => starting.mockRestore());
    expect(await failure(piecesOf(session, ENDLESS_SUM))).toBe(reason);
  });

  test("in mid-result throws instead of ending short", async () => {
    const call = new AbortController();
    const session = await sessionOf(await engineOn(), call.signal);
    const read = async () => {
      for await (const { rows } of session.query(ENDLESS_ROWS)) if (rows > 0) call.abort(reason);
    };
    expect(await failure(read())).toBe(reason);
  });

  test("stops a statement, and refuses what follows", async () => {
    const call = new AbortController();
    const session = await sessionOf(await engineOn(), call.signal);
    setTimeout(() => call.abort(reason), 20);
    expect(await failure(session.run(`CREATE TEMP TABLE t AS ${ENDLESS_SUM.sql}`))).toBe(reason);
    expect(await failure(session.addInput("t", new Uint8Array()))).toBe(reason);
  });

  test("closing the engine ends its queries and removes its spill folder", async () => {
    const spillDir = folder();
    const engine = await engineOn([], { spillDir });
    const running = failure(piecesOf(await sessionOf(engine), ENDLESS_SUM));
    await (await sessionOf(engine)).query(ENDLESS_ROWS)[Symbol.asyncIterator]().next();
    await engine.close();
    expect(await running).toMatchObject({ code: "unavailable" });
    expect(readdirSync(spillDir)).toEqual([]);
    expect(await failure(sessionOf(engine))).toMatchObject({ code: "unavailable" });
  });

  test("endless queries leave room for file access and for quick calls", async () => {
    const data = folder({ "t.csv": "a\n1\n" });
    const [engine, call] = [await engineOn([data]), new AbortController()];
    const endless = [ENDLESS_SUM, ENDLESS_SEARCH, ENDLESS_SUM, ENDLESS_SEARCH, ENDLESS_SEARCH].map(async (query) =>
      failure(piecesOf(await sessionOf(engine, call.signal), query)),
    );
    await sleep(100);
    expect(await readFile(join(data, "t.csv"), "utf8")).toBe("a\n1\n");
    expect(await engine.tables()).toHaveLength(1);
    const session = await sessionOf(engine);
    const input = await inputOf(session, await piecesOf(session, queryOf("SELECT i FROM range(5000) t(i)", "i64")));
    expect(await rowsOf(session, `SELECT sum(c0)::BIGINT FROM ${input.from}`, "i64?")).toEqual([[12_497_500n]]);
    call.abort(reason);
    expect(await Promise.all(endless)).toEqual(Array(5).fill(reason));
  });
});

describe("inputs", () => {
  test("may be cut anywhere, interleave, repeat names and have no columns", async () => {
    const session = await newSession();
    const twins = queryOf("SELECT * FROM (VALUES (1, 'a long enough text'), (2, NULL))", "i32?", "string?");
    const streams = {
      "it's": await piecesOf(session, { ...twins, fields: twins.fields.map((field) => ({ ...field, name: "x" })) }),
      none: await piecesOf(session, queryOf("SELECT 1 FROM range(3)")),
      empty: await piecesOf(session, queryOf("SELECT 1 WHERE false", "i32")),
    };
    const whole = Object.entries(streams).map(([name, pieces]) => [name, Buffer.concat(pieces)] as const);
    for (let at = 0; at < 1000; at += 3)
      for (const [name, bytes] of whole) await session.addInput(name, bytes.subarray(at, at + 3));
    const tables = await session.finishInputs();
    expect(tables.map((table) => [table.name, table.rows, schemaOf(table)])).toEqual([
      [["it's"], 2, ["x: i32", "x: string?"]],
      [["none"], 3, []],
      [["empty"], 0, ["c0: i32"]],
    ]);
    const rows = [];
    for (const table of tables) rows.push(await scan(session, table));
    expect(rows).toEqual([
      [
        [1, "a long enough text"],
        [2, null],
      ],
      [[], [], []],
      [],
    ]);
  });

  test("a stream may lack its end marker, but not part of a message", async () => {
    const engine = await engineOn();
    const pieces = await piecesOf(await sessionOf(engine), queryOf("SELECT 7", "i32"));
    const bytes = Buffer.concat(pieces);
    expect((await inputOf(await sessionOf(engine), [bytes.subarray(0, -8)])).rows).toBe(1);
    for (const [piece, cause] of [
      [bytes.subarray(0, -9), "cut off"],
      [bytes.subarray(0, 0), "empty"],
      [Buffer.concat([bytes, bytes]), "follow the end"],
      [Buffer.from("id,name\n1,Ann\n"), "not an Arrow IPC stream"],
    ] as const) {
      const session = await sessionOf(engine);
      const expected = { code: "invalid_argument", problem: expect.stringMatching(`^input "t": .*${cause}`) };
      expect(await failure(inputOf(session, [piece]))).toMatchObject(expected);
      expect(await failure(session.finishInputs())).toMatchObject(expected);
    }
  });

  test("are invisible to other sessions, and their memory is freed at close", async () => {
    const engine = await engineOn();
    const [owner, other] = [await sessionOf(engine), await sessionOf(engine)];
    const used = async () =>
      Number((await rowsOf(other, "SELECT sum(memory_usage_bytes)::BIGINT FROM duckdb_memory()", "i64?"))[0]?.[0]);
    const table = await inputOf(
      owner,
      await piecesOf(owner, queryOf("SELECT (hash(i) >> 1)::BIGINT FROM range(1000000) t(i)", "i64")),
    );
    const twice = `SELECT count(*) FROM (FROM ${table.from} UNION ALL FROM ${table.from})`;
    await piecesOf(owner, { ...queryOf(twice, "i64"), needsStatistics: true });
    expect(await rowsOf(owner, twice, "i64")).toEqual([[2_000_000n]]);
    for (const from of [table.from, "ferry_input_0", "ferry_held('1')"]) {
      expect((await failure(scan(other, { ...table, from }))).message).toMatch(/does not exist|is not among/);
    }
    const before = await used();
    await owner.close();
    expect(before - (await used())).toBeGreaterThan(7_000_000);
  });

  test("spill when they are larger than memory", async () => {
    const spillDir = folder();
    const [source, session] = [
      await newSession(),
      await sessionOf(await engineOn([], { memoryLimit: "64MiB", spillDir })),
    ];
    const rows = queryOf("SELECT i, repeat(md5(i::VARCHAR), 8) FROM range(500000) t(i)", "i64", "string");
    for await (const { ipc } of source.query(rows)) await session.addInput("t", ipc);
    const [table] = await session.finishInputs();
    expect(table?.bytes).toBe(500_000 * (8 + 4 + 256));
    expect(readdirSync(spillDir, { recursive: true }).join()).toContain("duckdb_temp");
    const right = `SELECT count(*) FROM ${table?.from} WHERE c1 = repeat(md5(c0::VARCHAR), 8)`;
    expect(await rowsOf(session, right, "i64")).toEqual([[500_000n]]);
  });
});

describe("settings", () => {
  test("the host's zone and calendar do not count", async () => {
    const script = `const { openDuckDb } = await import(process.argv[1]);
      const engine = await openDuckDb({ data: [] });
      const session = await engine.session(new AbortController().signal);
      const fields = [{ name: "year", type: { kind: "i64", nullable: true } }];
      const sql = "SELECT year(TIMESTAMPTZ '2024-01-01 02:00:00+00')";
      for await (const { ipc } of session.query({ sql, fields, maxPieceBytes: 9999 })) process.stdout.write(ipc);
      await engine.close();`;
    const built = new URL("../../dist/connectors/duckdb/driver.js", import.meta.url).href;
    const env = { ...process.env, TZ: "America/New_York", LC_ALL: "th_TH.UTF-8" };
    const ipc = execFileSync(process.execPath, ["--input-type=module", "-e", script, built], { env });
    expect(readRows([ipc]).rows).toEqual([[2024n]]);
  });

  test("files outside the served paths, settings and extensions are out of reach", async () => {
    const data = folder({
      "served/a.csv": "x\n1\n",
      "served-not/b.csv": "x\n2\n",
      "single.csv": "x\n3\n",
      "sibling.csv": "x\n4\n",
    });
    const session = await sessionOf(await engineOn([join(data, "served"), join(data, "single.csv")]));
    const read = (path: string) => rowsOf(session, `SELECT x FROM read_csv('${data}/${path}')`, "i64?");
    expect([await read("served/a.csv"), await read("single.csv")]).toEqual([[[1n]], [[3n]]]);
    for (const path of ["served-not/b.csv", "served/../sibling.csv", "sibling.csv", "*.csv"]) {
      expect((await failure(read(path))).message).toContain("disabled by configuration");
    }
    expect((await failure(session.run("SET TimeZone = 'Asia/Tokyo'"))).message).toContain("locked");
    const loading =
      "SELECT current_setting('autoload_known_extensions'), current_setting('autoinstall_known_extensions')";
    expect(await rowsOf(session, loading, "bool", "bool")).toEqual([[false, false]]);
  });
});
