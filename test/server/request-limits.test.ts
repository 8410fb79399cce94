// Every list and map of every request has a limit, and every door holds a request to it before building it.
import { readFileSync } from "node:fs";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { create, ScalarType, toBinary, toJsonString } from "@bufbuild/protobuf";
import { describe, expect, test } from "vitest";
import { FlightService } from "../../lib/gen/arrow/flight/protocol/flight_pb.js";
import { file_arrow_flight_protocol_sql_flight_sql } from "../../lib/gen/arrow/flight/protocol/sql/flight_sql_pb.js";
import { ExecuteRequestSchema, ExecutorService, FlightMetadataSchema } from "../../lib/gen/ferry/v1/executor_pb.js";
import { file_ferry_v1_flight_sql } from "../../lib/gen/ferry/v1/flight_sql_pb.js";
import { NegotiatorService } from "../../lib/gen/ferry/v1/negotiator_pb.js";
import { OperatorService } from "../../lib/gen/ferry/v1/operator_pb.js";
import { SqlService } from "../../lib/gen/ferry/v1/sql_pb.js";
import { Health } from "../../lib/gen/grpc/health/v1/health_pb.js";
import { ServerReflection } from "../../lib/gen/grpc/reflection/v1/reflection_pb.js";
import { ServerReflection as AlphaReflection } from "../../lib/gen/grpc/reflection/v1alpha/reflection_pb.js";
import { checkBinary } from "../../lib/server/doors/requests/binary.js";
import { MAX_ITEMS } from "../../lib/server/doors/requests/field-limits.js";
import { decodeJson } from "../../lib/server/doors/requests/json.js";
import { field, rawCall, send } from "../../soak/raw-calls.js";
import { collect, echo, input, MIB, request, serve, serviceOf } from "./fakes.js";

const SERVICES = [
  ExecutorService,
  NegotiatorService,
  OperatorService,
  SqlService,
  FlightService,
  Health,
  ServerReflection,
  AlphaReflection,
];

/** What a method takes, and what Flight and Flight SQL carry inside their bytes. */
const REQUESTS = [
  ...SERVICES.flatMap(({ methods }) => methods.map(({ input }) => input)),
  FlightMetadataSchema,
  ...file_arrow_flight_protocol_sql_flight_sql.messages,
  ...file_ferry_v1_flight_sql.messages,
];

/** Each list and map that a request can reach, with the fields that lead to it. */
const ROUTES = new Map();
function findLists(schema, route) {
  for (const next of schema.fields.filter((one) => !route.includes(one))) {
    if (["list", "map"].includes(next.fieldKind) && !ROUTES.has(next)) ROUTES.set(next, [...route, next]);
    if (next.message) findLists(next.message, [...route, next]);
  }
}
for (const schema of REQUESTS) findLists(schema, []);

const nameOf = ({ parent, name }) => `${parent.typeName}.${name}`;

/** The request with this many items at the end of the route. */
function requestWith(route, count) {
  const last = route.at(-1);
  const empty = { [ScalarType.STRING]: "", [ScalarType.BYTES]: new Uint8Array() }[last.scalar] ?? 0;
  const items = Array(count).fill(last.message ? {} : empty);
  const value = last.fieldKind === "map" ? { ...items } : items;
  const wrap = (inner, outer) => ({ [outer.localName]: outer.fieldKind === "list" ? [inner] : inner });
  return create(route[0].parent, route.slice(0, -1).reduceRight(wrap, { [last.localName]: value }));
}

test("every list and map of every request has a limit, which the docs state", () => {
  expect([...ROUTES.keys()].map(nameOf).sort()).toEqual([...MAX_ITEMS.keys()].map(nameOf).sort());
  const page = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8").split("\n");
  for (const [{ parent, name }, limit] of MAX_ITEMS) {
    const row = page.find((line) => line.startsWith(`| ${limit.toLocaleString("en")} `) && line.includes("`"));
    expect(row).toContain(`${parent.name}.${name}\``);
  }
});

test.each([...ROUTES].map(([list, route]) => [nameOf(list), MAX_ITEMS.get(list), route]))(
  "%s holds %i items and no more",
  (name, limit, route) => {
    const schema = route[0].parent;
    expect(checkBinary(schema, toBinary(schema, requestWith(route, limit)))).toBeGreaterThanOrEqual(limit);
    const tooLong = requestWith(route, limit + 1);
    const problem = `more than ${limit} items in ${name}`;
    expect(() => checkBinary(schema, toBinary(schema, tooLong))).toThrow(problem);
    const json = Buffer.from(toJsonString(schema, tooLong));
    expect(() => decodeJson(schema, json, { ignoreUnknownFields: false })).toThrow(problem);
  },
);

const repeated = (part, count) => Buffer.alloc(part.length * count, part);
const EXECUTOR = "/ferry.v1.ExecutorService";
const FLIGHT = "/arrow.flight.protocol.FlightService";
const opening = (command) => field(1, field(2, command));
const anyOf = (name, value) => Buffer.concat([field(1, `/arrow.flight.protocol.sql.${name}`), field(2, value)]);

const INPUTS = repeated(field(3), 10_001);
const INPUTS_IN_JSON = Buffer.from(JSON.stringify({ inputs: Array(10_001).fill({}) }));
const UNKNOWN = repeated(field(15), 100_001);
const NESTED_JSON = Buffer.from(`{"other":${"[".repeat(100_001)}${"]".repeat(100_001)}}`);
const [TOO_MANY_INPUTS, TOO_MANY_VALUES] = ["more than 10000 items in", "more than 100000 fields"];

describe.each([
  ["as it is", undefined, (bytes) => bytes],
  ["in gzip", "gzip", gzipSync],
  ["in Brotli", "br", (bytes) => brotliCompressSync(bytes, { params: { 1: 1 } })],
])("a request past a limit, sent %s,", (_, encoding, pack) => {
  test("never reaches the service, through any door", async () => {
    const reached = () => expect.unreachable("the service was called");
    const server = await serve(serviceOf({ execute: reached, explain: reached, getCapabilities: reached }), {
      maxMessageBytes: MIB,
    });
    const cases = ["connect", "grpc", "grpc-web"].flatMap((door) => [
      [door, `${EXECUTOR}/Execute`, INPUTS, TOO_MANY_INPUTS],
      [door, `${EXECUTOR}/Exchange`, field(1, INPUTS), TOO_MANY_INPUTS],
      [door, `${EXECUTOR}/Explain`, INPUTS, TOO_MANY_INPUTS],
      [door, `${EXECUTOR}/Explain`, field(15, Buffer.alloc(MIB)), `limit of ${MIB} bytes`],
      [door, `${EXECUTOR}/GetCapabilities`, UNKNOWN, TOO_MANY_VALUES],
      [door, `${EXECUTOR}/Execute`, field(3, field(1, "x".repeat(65_537))), "ferry.v1.Input.name has 65537 bytes"],
    ]);
    cases.push(
      ["connect-json", `${EXECUTOR}/Execute`, INPUTS_IN_JSON, TOO_MANY_INPUTS],
      ["connect-json", `${EXECUTOR}/Explain`, NESTED_JSON, TOO_MANY_VALUES],
      ["flight", `${FLIGHT}/DoExchange`, opening(INPUTS), TOO_MANY_INPUTS],
      ["flight", `${FLIGHT}/DoExchange`, opening(INPUTS_IN_JSON), TOO_MANY_INPUTS],
      ["flight", `${FLIGHT}/DoExchange`, Buffer.concat([opening(field(1)), field(3, UNKNOWN)]), TOO_MANY_VALUES],
      ["flight", `${FLIGHT}/DoExchange`, field(1000, Buffer.alloc(MIB)), `limit of ${MIB} bytes`],
      ["flight", `${FLIGHT}/Handshake`, UNKNOWN, TOO_MANY_VALUES],
      ["flight", `${FLIGHT}/GetSchema`, repeated(field(3), 101), "FlightDescriptor.path"],
      ["flight", `${FLIGHT}/DoGet`, field(1, UNKNOWN), TOO_MANY_VALUES],
      ["flight", `${FLIGHT}/DoPut`, opening(anyOf("CommandStatementUpdate", UNKNOWN)), TOO_MANY_VALUES],
      [
        "flight",
        `${FLIGHT}/GetFlightInfo`,
        field(2, anyOf("CommandGetTables", repeated(field(4), 1001))),
        "table_types",
      ],
    );
    for (const [door, path, message, problem] of cases) {
      const isUnary = /Explain|GetCapabilities/.test(path);
      const outcome = await send(server, rawCall({ door, path, messages: [pack(message)], encoding, isUnary }));
      expect(outcome, `${door} ${path}`).toMatchObject({
        code: "resource_exhausted",
        message: expect.stringContaining(problem),
      });
    }
  });
});

test("a request in a URL is held to the limits too, and one within them is read", async () => {
  const seen = [];
  const server = await serve(serviceOf({ explain: async ({ inputs }) => void seen.push(inputs.length) ?? {} }));
  const get = (bytes) => {
    const message = gzipSync(bytes).toString("base64url");
    return fetch(`${server.url}${EXECUTOR}/Explain?encoding=proto&base64=1&compression=gzip&message=${message}`);
  };
  expect((await get(INPUTS)).status).toBe(429);
  expect((await get(INPUTS.subarray(2))).status).toBe(200);
  expect(seen).toEqual([10_000]);
});

test.each([
  ["/grpc.health.v1.Health/Check", true],
  ["/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", false],
])("%s takes only small requests, however they are packed", async (path, isUnary) => {
  const server = await serve(echo);
  const call = (encoding, message) =>
    send(server, rawCall({ door: "grpc", path, messages: [message], encoding, isUnary }));
  expect((await call("gzip", gzipSync(UNKNOWN))).code).toBe("resource_exhausted");
  expect((await call("br", brotliCompressSync(field(15)))).code).toBe("unimplemented");
  expect((await call("gzip", gzipSync(field(15)))).code).toBe("ok");
});

test.each(["grpc", "flight"])("a call over %s streams 1,000 inputs and no more", async (transport) => {
  const server = await serve(echo);
  async function* inputs(count) {
    for (let i = 0; i < count; i++) yield input(`t${i}`, new Uint8Array());
  }
  const run = (count) => collect(server[transport].execute(request(), { inputs: inputs(count) }));
  expect((await run(1000)).at(-1).value.rows).toBe(1000n);
  await expect(run(1001)).rejects.toThrow("more than 1000 inputs");
});

test("a request of megabytes in JSON, which a worker reads, arrives whole", async () => {
  const seen = [];
  const server = await serve(serviceOf({ explain: async (sent) => void seen.push(sent) ?? {} }));
  const json = '"é\\'.repeat(MIB);
  const sent = create(ExecuteRequestSchema, {
    plan: { encoding: { case: "json", value: json } },
    inputs: [{ name: "t", arrowIpc: Uint8Array.of(1, 2, 255) }],
  });
  const messages = [Buffer.from(toJsonString(ExecuteRequestSchema, sent))];
  const outcome = await send(
    server,
    rawCall({ door: "connect-json", path: `${EXECUTOR}/Explain`, messages, isUnary: true }),
  );
  expect(outcome.code).toBe("ok");
  expect(seen[0].plan.encoding.value === json).toBe(true);
  expect([...seen[0].inputs[0].arrowIpc]).toEqual([1, 2, 255]);
});
