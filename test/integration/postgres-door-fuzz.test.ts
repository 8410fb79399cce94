// Whatever a client sends, it gets whole messages and no internal error, and the server keeps nothing once it has left.
import fc from "fast-check";
import { expect, test } from "vitest";
import { FerryError } from "../../lib/base/error.js";
import { PG_TYPES } from "../../lib/frontend/binder/pg-types.js";
import { binaryParameter } from "../../lib/server/doors/postgres/values/parameters.js";
import * as w from "../postgres-door/wire.js";
import { serve, serviceOf } from "../server/fakes.js";
import { untilMetric } from "../server/guarded.js";
import { runSettings, TIMEOUT } from "../support/seeds.js";

/** Small numbers are the ones that pass for counts, lengths and flags. */
const bytes = fc
  .array(fc.oneof(fc.constantFrom(0, 0, 0, 1, 2, 4, 255), fc.nat(255)), { maxLength: 28, size: "max" })
  .map((list) => Buffer.from(list));
const name = fc.constantFrom("", "", "a");
const N = "SELECT 1::float8 AS n";
const sql = fc.constantFrom(
  ...[
    N,
    `${N} WHERE $1 IS NULL`,
    "",
    "BEGIN",
    "BEGIN; RELEASE b",
    "COMMIT",
    "ROLLBACK",
    "SAVEPOINT a",
    "ROLLBACK TO a",
    "SHOW ALL",
    "SELEC",
  ],
  ...[`DECLARE a CURSOR FOR ${N}`, "FETCH a", "MOVE 2 a", "CLOSE ALL", "DISCARD ALL", `COPY (${N}) TO STDOUT BINARY`],
);
const oids = fc.array(fc.constantFrom(0, 1, ...PG_TYPES.map(({ oid }) => oid)), { maxLength: 1 });
const values = fc.array(fc.oneof(bytes, fc.constant(null), fc.string()), { maxLength: 1 });

const sound = fc.oneof(
  { arbitrary: sql.map(w.query), weight: 4 },
  fc.tuple(sql, fc.record({ name, oids })).map((args) => w.parse(...args)),
  fc
    .tuple(values, fc.record({ portal: name, statement: name, formats: fc.array(fc.nat(1), { maxLength: 2 }) }))
    .map((args) => w.bind(...args)),
  fc.tuple(sql, values, fc.record({ oids })).map((args) => Buffer.concat(w.run(...args))),
  fc.tuple(fc.nat(3), name).map((args) => w.execute(...args)),
  ...[w.describePortal, w.describeStatement, w.closePortal].map((make) => name.map(make)),
  fc.constant(w.FLUSH),
);
const changed = (message) =>
  fc
    .tuple(message, fc.nat(), fc.nat(255))
    .map(([whole, at, byte]) => Buffer.from(whole).fill(byte, at % whole.length, (at % whole.length) + 1));
const framedNoise = fc.tuple(fc.constantFrom(..."QPBDCESHFdcfp"), bytes).map((args) => w.message(...args));
// After an error all is skipped up to a Sync, so half of them are followed by one.
const message = fc
  .tuple(fc.oneof({ arbitrary: sound, weight: 10 }, changed(sound), framedNoise), fc.boolean())
  .map(([first, syncs]) => (syncs ? Buffer.concat([first, w.SYNC]) : first));
const opening = fc.oneof({ arbitrary: fc.constant(w.startup()), weight: 8 }, changed(fc.constant(w.startup())), bytes);

test("sound, damaged and misplaced messages, cut anywhere", TIMEOUT, async () => {
  const server = await serve(serviceOf({}), { pgPort: 0 });
  const seen = new Set();
  const property = fc.asyncProperty(
    opening,
    fc.array(message, { maxLength: 14, size: "max" }),
    fc.nat(),
    async (first, rest, cut) => {
      const wire = await w.Wire.open(server.pgPort);
      const sent = Buffer.concat([first, ...rest, w.SYNC, w.message("X")]);
      wire.socket.write(sent.subarray(0, cut % sent.length));
      await new Promise(setImmediate);
      wire.socket.write(sent.subarray(cut % sent.length));
      // After a damaged length, the server rightly waits for more.
      const timer = setTimeout(() => wire.socket.end(), 100);
      const answer = await wire.until("");
      clearTimeout(timer);
      for (const { type, state } of answer) seen.add(state ?? type);
      expect(answer.filter(({ type, state }) => !/[RKSZTDCENIt123nsHdcv]/.test(type) || state === "XX000")).toEqual([]);
    },
  );
  await fc.assert(property, runSettings(200, 60));
  expect([...seen]).toEqual(expect.arrayContaining(["D", "H", "08P01", "42601", "26000", "25P02"]));
  expect(server.log.filter(({ level }) => level >= 50)).toEqual([]);
  await untilMetric(server, "ferry_calls_open", 0);
  await untilMetric(server, "ferry_queries_running", 0);
});

test("any bytes are a binary value of any type, or are refused", TIMEOUT, () => {
  const read = new Set();
  const property = fc.property(fc.constantFrom(...PG_TYPES), bytes, (type, noise) => {
    const oneItem = type.element ? [1, 0, type.element.oid, 1, 1, noise.length].map(w.int32) : [];
    for (const value of [noise, noise.subarray(0, type.size), Buffer.concat([...oneItem, noise])]) {
      try {
        if (binaryParameter(type, value, 1)) read.add(type);
      } catch (error) {
        if (!(error instanceof FerryError)) throw error;
      }
    }
  });
  fc.assert(property, runSettings(5000, 30));
  expect(read.size).toBeGreaterThan(PG_TYPES.length / 2);
});
