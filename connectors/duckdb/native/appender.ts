import { c, takeError } from "./api.js";
import type { NativeConnection } from "./connection.js";
import { offThread, type Pointer, type Slot } from "./library.js";
import { Owned } from "./owned.js";

/** Copies chunks, and inserts them into a table when it is flushed or has 204,800 rows. One call at a time. */
export class Appender {
  readonly #handle: Owned;

  constructor(connection: NativeConnection, catalog: string, table: string) {
    const slot: Slot = [null];
    const state = c.createAppender(connection.handle.value, catalog, "main", table, slot);
    const destroy = (appender: Pointer): void => {
      // Destroying would flush.
      c.clearAppender(appender);
      c.destroyAppender(slot);
    };
    this.#handle = new Owned(slot[0] as Pointer, destroy, connection.handle);
    if (state === 0) return;
    const error = takeError(c.appenderError(this.#handle.value));
    this.close();
    throw error;
  }

  append(chunk: Owned): Promise<void> {
    return this.#checked((appender) => chunk.use((rows) => offThread(c.appendChunk, appender, rows)));
  }

  flush(): Promise<void> {
    return this.#checked((appender) => offThread(c.flushAppender, appender));
  }

  /** Drops the rows that were not flushed. */
  close(): void {
    this.#handle.close();
  }

  #checked(call: (appender: Pointer) => Promise<number>): Promise<void> {
    return this.#handle.use(async (appender) => {
      if ((await call(appender)) !== 0) throw takeError(c.appenderError(appender));
    });
  }
}
