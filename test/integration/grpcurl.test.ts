import { expect, test } from "vitest";
import { FerryError } from "../../lib/client/index.js";
import { echo, failing, ipcOf, serve } from "../server/fakes.js";
import { start } from "../support/processes.js";

/** grpcurl is given no .proto file: it learns everything by reflection. */
async function grpcurl(service, args, ...messages) {
  const { port } = await serve(service);
  const input = messages.map((message) => JSON.stringify(message)).join("\n");
  const data = messages.length > 0 ? ["-d", "@"] : [];
  return start("grpcurl", ["-plaintext", ...data, `127.0.0.1:${port}`, ...args], { input }).exited;
}

const messagesIn = (stdout) => JSON.parse(`[${stdout.replaceAll("\n}\n{", "},{")}]`);

test("lists and describes the services", async () => {
  expect((await grpcurl(echo, ["list"])).stdout.trim().split("\n")).toEqual([
    "ferry.v1.ExecutorService",
    "ferry.v1.OperatorService",
    "ferry.v1.SqlService",
    "grpc.health.v1.Health",
    "grpc.reflection.v1.ServerReflection",
    "grpc.reflection.v1alpha.ServerReflection",
  ]);
  expect((await grpcurl(echo, ["describe", "ferry.v1.Input"])).stdout).toContain("bytes arrow_ipc = 2;");
});

test("checks health", async () => {
  expect(messagesIn((await grpcurl(echo, ["grpc.health.v1.Health/Check"])).stdout)).toEqual([{ status: "SERVING" }]);
});

test("streams inputs through Exchange", async () => {
  const arrowIpc = Buffer.from(ipcOf([1, 2])).toString("base64");
  const messages = [{ request: { plan: { json: "{}" } } }, { input: { name: "t", arrowIpc } }];
  expect(messagesIn((await grpcurl(echo, ["ferry.v1.ExecutorService/Exchange"], ...messages)).stdout)).toEqual([
    { header: { fragments: [{ name: "t" }] } },
    { batch: { fragment: "t", arrowIpc } },
    { summary: { rows: "1" } },
  ]);
});

test("shows an error's code and detail", async () => {
  const error = new FerryError({ code: "out_of_range", path: "relations[0]", problem: "too big", remedy: "widen it" });
  const { stderr } = await grpcurl(failing(error), ["ferry.v1.ExecutorService/Execute"], {});
  expect(stderr).toContain("Code: OutOfRange");
  expect(stderr).toContain('"remedy": "widen it"');
});
