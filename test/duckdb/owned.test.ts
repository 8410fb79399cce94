import { expect, test } from "vitest";
import { Owned } from "../../connectors/duckdb/native/owned.js";

test("a native object is freed once, after its calls and what was made from it, and refuses use once closed", async () => {
  const freed = [];
  const free = (name) => freed.push(name);
  const connection = new Owned("connection", free);
  const result = new Owned("result", free, connection);
  let fail;
  const call = result.use(
    () =>
      new Promise((_, reject) => {
        fail = reject;
      }),
  );
  for (const one of [connection, result, connection, result]) one.close();
  expect(freed).toEqual([]);
  expect(() => result.value).toThrow("after it was closed");
  await expect(result.use(async () => {})).rejects.toThrow("after it was closed");
  fail(new Error("interrupted"));
  await expect(call).rejects.toThrow("interrupted");
  expect(freed).toEqual(["result", "connection"]);
});
