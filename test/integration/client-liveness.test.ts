import { once } from "node:events";
import { connect as connectTcp, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { connectFlight } from "../../lib/client/flight.js";
import { connect, runPlan } from "../../lib/client/index.js";
import { serve } from "../server/fakes.js";
import { eventually, gated, TRANSPORTS } from "../server/guarded.js";

const LIVENESS_MS = 3000;

/** A relay whose present connections can be made to pass nothing on, as when a network forgets them. */
async function relayTo(port) {
  const sockets = [];
  const relay = createServer((near) => {
    const far = connectTcp(port, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  return { address: `127.0.0.1:${relay.address().port}`, forget: () => sockets.map((socket) => socket.unpipe()) };
}

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("a call outlasts the checks of a server that has retired its connection", async () => {
    const { service, started } = gated();
    const server = await serve(service, { maxConnectionAgeMs: 50, client: { livenessMs: LIVENESS_MS } });
    const running = runPlan(server[transport], "{}");
    await sleep(1.5 * LIVENESS_MS);
    started[0].finish();
    expect((await running).summary.rows).toBe(1n);
  });

  test("a call ends when its server falls silent, and the next has a new connection", async () => {
    const { service, started } = gated();
    const server = await serve(service);
    const relay = await relayTo(transport === "flight" ? server.flightPort : server.port);
    const options = { livenessMs: LIVENESS_MS, retryMs: 0 };
    const client = (transport === "flight" ? connectFlight : connect)(relay.address, options);
    onTestFinished(() => client.close());
    const lost = runPlan(client, "{}");
    await eventually(() => expect(started).toHaveLength(1));
    relay.forget();
    await expect(lost).rejects.toMatchObject({
      code: "unavailable",
      message: expect.stringContaining("stopped answering"),
    });

    const next = runPlan(client, "{}");
    await eventually(() => started[1].finish());
    expect((await next).summary.rows).toBe(1n);
  });
});
