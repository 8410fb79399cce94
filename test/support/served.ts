import { afterAll, beforeAll } from "vitest";
import { connect } from "../../lib/client/index.js";
import { startServer } from "../../lib/server/index.js";
import { createExecutor } from "../../services/executor/executor.js";

/** An executor behind a real socket for one test file. `options` may be a function, for data that a hook makes. */
export function useServedExecutor(options = {}) {
  const served = {};
  beforeAll(async () => {
    served.executor = await createExecutor(typeof options === "function" ? await options() : options);
    served.server = await startServer({ service: served.executor });
    served.client = connect(served.server.url);
  });
  afterAll(async () => {
    served.client.close();
    await served.server.close();
    await served.executor.close();
  });
  return served;
}

/** Why an executor's database fails a check now. Undefined if it passes. */
export async function healthProblemOf({ ownSource }) {
  await ownSource.check();
  return ownSource.problem;
}
