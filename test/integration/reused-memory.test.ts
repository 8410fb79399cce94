// The command's executor fills the memory of a sent message again, for any caller.
import { expect, onTestFinished, test } from "vitest";
import { connect, connectFlight, createRequest } from "../../lib/client/index.js";
import { sqlToPlan } from "../../lib/frontend/sql/index.js";
import { readRows } from "../support/arrow.js";
import { startExecutor } from "../support/processes.js";

const ROWS = 150_000;

test("callers that read at once, pause or leave each get only their own rows", async () => {
  const server = await startExecutor([]);
  const main = connect(server.url);
  const flight = connectFlight(`127.0.0.1:${(await main.getCapabilities()).flightPort}`);
  onTestFinished(() => {
    main.close();
    flight.close();
    return server.stop();
  });

  // A boolean's bits are set in memory that must be zero.
  async function scan(step, { pauseAt, leaveAt } = {}) {
    const sql = `SELECT n, n % ${step} = 0 AS hit, repeat('${step}', 60) AS filler FROM generate_series(1, ${ROWS}) n ORDER BY n`;
    const pieces = [];
    for await (const { value } of flight.execute(createRequest(await sqlToPlan(sql)))) {
      if (value.arrowIpc) pieces.push(value.arrowIpc);
      if (pieces.length === leaveAt) return;
      if (pieces.length === pauseAt) await scan(step + 1);
    }
    const { rows } = readRows(pieces);
    const filler = String(step).repeat(60);
    expect(rows).toHaveLength(ROWS);
    expect(
      rows.find(([n, hit, text], i) => n !== i + 1 || hit !== (n % step === 0) || text !== filler),
    ).toBeUndefined();
  }

  await Promise.all([scan(2), scan(3, { pauseAt: 4 }), scan(5, { leaveAt: 4 }).then(() => scan(7))]);
});
