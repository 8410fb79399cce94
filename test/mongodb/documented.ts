import { Decimal128 } from "mongodb";
import { test } from "vitest";
import { samplesFor } from "../docs/samples.js";
import { followWithServer } from "../support/documented.js";
import { server } from "./shared-server.js";

test("the commands of docs/mongodb.md work", async () => {
  const product = { _id: 1, category: "toys", price: Decimal128.fromString("2.50") };
  await server.client.db("shop").collection("products").insertOne(product);
  await followWithServer(samplesFor(import.meta.filename), 27017, server.url("shop"));
});
