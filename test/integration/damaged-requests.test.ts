// Damaged messages, frames and headers on both ports of both services. FERRY_SEED draws others, and FERRY_LONG=1 more.
import { gzipSync } from "node:zlib";
import { create, toBinary, toJsonString } from "@bufbuild/protobuf";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { MessageSplitter } from "../../lib/arrow/messages.js";
import { connect, createRequest, ExecuteRequestSchema } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { dictionaryStream } from "../../soak/encoded-arrow.js";
import { field, rawCall, send } from "../../soak/raw-calls.js";
import { Service } from "../../soak/service.js";
import { damagedCopies } from "../arrow/damage.js";
import { runWhole } from "../support/answers.js";
import { isLong, runSettings } from "../support/seeds.js";

const { seed } = runSettings(0, 0);
/** Of each sound call, for each kind of damage. */
const COPIES = isLong ? 300 : 10;

const services = {};
beforeAll(async () => {
  services.executor = await new Service("executor", ["executor"]).start();
  services.negotiator = await new Service("negotiator", [
    "negotiator",
    "--executor",
    services.executor.address,
  ]).start();
});
afterAll(() => Promise.all(Object.values(services).map((service) => service.stop())));

const plan = await sqlToPlan("SELECT upper(v), count(*) FROM t GROUP BY 1", { tables: { t: { v: "string?" } } });
const arrowIpc = dictionaryStream(3, "tea");
const producer = { wire: [{ layout: "substrait", oldest: "0.20", newest: "0.80" }], limits: { maxNodes: 100 } };
const whole = create(ExecuteRequestSchema, {
  plan: createRequest(plan).plan,
  inputs: [{ name: "t", arrowIpc }],
  producer,
});
const binary = toBinary(ExecuteRequestSchema, whole);
const json = Buffer.from(toJsonString(ExecuteRequestSchema, whole));
const bare = toBinary(ExecuteRequestSchema, createRequest(plan));
const anyOf = (name, value) => Buffer.concat([field(1, `/arrow.flight.protocol.sql.${name}`), field(2, value)]);
const statement = anyOf("CommandStatementQuery", field(1, "SELECT 1 + 1"));
const batches = new MessageSplitter()
  .push(arrowIpc)
  .map(({ metadata, body }) => Buffer.concat([field(2, metadata), field(1000, body)]));
const opening = Buffer.concat([field(1, field(2, bare)), field(3, '{"name":"t"}')]);

const executorCall = (door, method, ...messages) => ({
  door,
  path: `/ferry.v1.ExecutorService/${method}`,
  messages,
  isUnary: method === "Explain",
});
const flightCall = (method, ...messages) => ({
  door: "flight",
  path: `/arrow.flight.protocol.FlightService/${method}`,
  messages,
});

const MAIN_PORT = [
  ...["connect", "grpc", "grpc-web"].flatMap((door) => [
    executorCall(door, "Execute", binary),
    executorCall(door, "Explain", binary),
    executorCall(door, "Exchange", field(1, bare), field(2, field(1, "t"), field(2, arrowIpc))),
  ]),
  executorCall("connect-json", "Execute", json),
  executorCall("connect-json", "Explain", json),
  ...[
    ["ListCalls", Buffer.from([8, 5, 16, 1])],
    ["GetCall", field(1, "some-call")],
    ["CancelCall", field(1, "some-call")],
  ].map(([method, message]) => ({ door: "grpc", path: `/ferry.v1.OperatorService/${method}`, messages: [message] })),
  { door: "grpc", path: "/grpc.health.v1.Health/Check", messages: [field(1, "ferry.v1.ExecutorService")] },
  {
    door: "grpc",
    path: "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    messages: [field(4, "ferry.v1.ExecutorService")],
  },
];
const NEGOTIATE = {
  door: "grpc",
  path: "/ferry.v1.NegotiatorService/Negotiate",
  messages: [field(2, field(1, "0.50.0"), field(3, field(1, "/functions_boolean.yaml"), field(2, "and:bool")))],
};
const FLIGHT_PORT = [
  flightCall("DoExchange", opening, ...batches),
  flightCall("DoExchange", field(1, field(2, json))),
  flightCall("Handshake", field(2, "payload")),
  flightCall("GetFlightInfo", field(2, statement)),
  flightCall("GetSchema", field(2, statement)),
  flightCall("DoGet", field(1, anyOf("CommandGetTables", Buffer.concat([field(3, "t%"), field(4, "TABLE")])))),
  flightCall(
    "DoAction",
    Buffer.concat([
      field(1, "CreatePreparedStatement"),
      field(2, anyOf("ActionCreatePreparedStatementRequest", field(1, "SELECT $1::text"))),
    ]),
  ),
  flightCall(
    "DoPut",
    field(1, field(2, anyOf("CommandPreparedStatementQuery", field(1, field(1, "SELECT $1::text"))))),
    ...batches,
  ),
];

const HEADERS = [
  "grpc-timeout",
  "connect-timeout-ms",
  "grpc-encoding",
  "content-encoding",
  "connect-content-encoding",
  "traceparent",
  "ferry-share",
  "ferry-caller",
  "ferry-call-id",
  "authorization",
];
const VALUES = [
  "",
  "0",
  "-1",
  "1n",
  "99999999H",
  "1e400",
  "gzip",
  "br",
  "zstd",
  "{",
  "null",
  "Basic %",
  "/".repeat(3000),
];

/** Damage in one message, in its compressed form, in the frames around the messages, and in a header. */
function damagedCalls(sound, index) {
  const own = seed + index;
  const inMessages = (pack, encoding) =>
    Array.from({ length: COPIES }, (_, i) => {
      const messages = sound.messages.map(pack);
      const which = i % messages.length;
      return rawCall({
        ...sound,
        encoding,
        messages: messages.with(which, damagedCopies(messages[which], own + i, 1)[0]),
      });
    });
  const call = rawCall(sound);
  const headers = fc.sample(fc.tuple(fc.constantFrom(...HEADERS), fc.constantFrom(...VALUES)), {
    seed: own,
    numRuns: COPIES,
  });
  return [
    ...inMessages((message) => message),
    ...inMessages((message) => gzipSync(message), "gzip"),
    ...damagedCopies(Buffer.concat(call.body), own, COPIES).map((bytes) => ({ ...call, body: [bytes] })),
    ...headers.map(([name, value]) => ({ ...call, headers: { ...call.headers, [name]: value } })),
  ];
}

const BROKEN = /^(internal|unknown|unavailable|data_loss|cut off|no answer|http 5)/;

test.each([
  ["executor", "main", MAIN_PORT],
  ["executor", "Flight", FLIGHT_PORT],
  ["negotiator", "main", [...MAIN_PORT, NEGOTIATE]],
  ["negotiator", "Flight", FLIGHT_PORT],
])("the %s answers or refuses each damaged request on its %s port", async (name, _, sounds) => {
  const service = services[name];
  const target = { url: `http://${service.address}`, flightPort: service.flightPort };
  const codes = new Set();
  for (const [index, sound] of sounds.entries()) {
    expect(await send(target, rawCall(sound)), sound.path).toMatchObject({ code: "ok" });
    for (const outcome of await Promise.all(damagedCalls(sound, index).map((call) => send(target, call)))) {
      codes.add(outcome.code);
      // The libraries call it internal when they cannot read a probe's bytes, or a deadline.
      if (outcome.code === "internal" && (sound.path.startsWith("/grpc.") || /grpc-timeout/.test(outcome.message)))
        continue;
      expect
        .soft(`${outcome.code}: ${outcome.message}`, `${sound.door} ${sound.path}, seed ${seed}`)
        .not.toMatch(BROKEN);
    }
  }
  expect([...codes]).toEqual(expect.arrayContaining(["ok", "invalid_argument"]));
  const client = connect(target.url);
  expect((await runWhole(client, plan, { inputs: [{ name: "t", arrowIpc }] })).rows).toEqual([["TEA", 3n]]);
  client.close();
  expect(service.complaints).toEqual([]);
});
