import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "../lib/server/log.js";
import { NO_TABLES } from "../lib/transport/selection.js";
import type { Executor } from "../services/executor/executor.js";

const RETRY_MS = 1000;

/** Resolves once an executor has its catalog. A database may start later than its executor, which says why it waits. */
export async function untilLoaded(executor: Executor, logger: Logger): Promise<void> {
  for (let said = ""; ; await sleep(RETRY_MS, undefined, { ref: false })) {
    try {
      await executor.tables({ select: NO_TABLES });
      // The last check may be from before the database started.
      await executor.ownSource.check();
      return;
    } catch (error) {
      const { message } = error as Error;
      if (message !== said) logger.warn(`not ready: ${message}`);
      said = message;
    }
  }
}
