import { FerryError } from "../../lib/base/error.js";
import type { Source } from "../../lib/connector/connector.js";
import { orAbort, scopeOf } from "../../lib/transport/abort.js";
import type { OwnSource } from "../../lib/transport/operating.js";

const TIMEOUT_MS = 5000;

/** Whether an executor's database answers. */
export class SourceHealth implements OwnSource {
  readonly id: string;
  problem: string | undefined;
  readonly #source: Source;
  #checking: Promise<void> | undefined;

  constructor(id: string, source: Source) {
    this.id = id;
    this.#source = source;
  }

  get engine(): string {
    return this.#source.software;
  }

  check(): Promise<void> {
    this.#checking ??= this.#ask().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  async #ask(): Promise<void> {
    const source = this.#source;
    const scope = scopeOf({ deadline: Date.now() + TIMEOUT_MS });
    const ask = async (): Promise<unknown> =>
      source.check ? source.check(scope.signal) : source.lookup ? source.lookup.reach?.() : source.tables();
    try {
      await orAbort(ask(), scope.signal);
      this.problem = undefined;
    } catch (error) {
      if (scope.signal.aborted) this.problem = `its database did not answer in ${TIMEOUT_MS / 1000} s`;
      // Every caller can read this, and the text of an unexpected exception may hold a password.
      else this.problem = error instanceof FerryError ? error.problem : "its connector failed when it was checked";
    } finally {
      scope.end();
    }
  }
}
