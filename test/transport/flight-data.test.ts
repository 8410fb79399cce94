import { expect, test } from "vitest";
import { decodeFlightData, encodeFlightData } from "../../lib/transport/flight-data.js";

const body = Uint8Array.from({ length: 100_000 }, (_, i) => i % 251);
const [cmd, dataHeader, appMetadata] = ["command", "header", "metadata"].map((text) => new TextEncoder().encode(text));

// Protobuf's fields may come in any order, and messages that are laid end to end merge.
const FIELDS = { cmd: { flightDescriptor: { cmd } }, dataHeader: { dataHeader }, appMetadata: { appMetadata } };

test.each(Object.keys(FIELDS))("a large body is aligned wherever it lies, and the %s before it stays whole", (last) => {
  const others = Object.keys(FIELDS).filter((name) => name !== last);
  const parts = [...[...others, last].map((name) => FIELDS[name]), { dataBody: body }];
  const message = Buffer.concat(parts.map(encodeFlightData));
  for (let shift = 0; shift < 8; shift++) {
    const memory = new Uint8Array(shift + message.length);
    memory.set(message, shift);
    const data = decodeFlightData(memory.subarray(shift));
    expect([data.dataBody.byteOffset % 8, Buffer.compare(data.dataBody, body)]).toEqual([0, 0]);
    expect([data.flightDescriptor?.cmd, data.dataHeader, data.appMetadata]).toEqual([cmd, dataHeader, appMetadata]);
  }
});

test("memory before the message is never written to", () => {
  const message = encodeFlightData({ dataBody: body });
  const memory = new Uint8Array(2 + message.length).fill(7);
  memory.set(message, 2);
  expect(Buffer.compare(decodeFlightData(memory.subarray(2)).dataBody, body)).toBe(0);
  expect([...memory.subarray(0, 2)]).toEqual([7, 7]);
});
