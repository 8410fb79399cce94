import koffi, { type TypeObject } from "koffi";
import { c } from "./api.js";
import { NativeConnection } from "./connection.js";
import { prepareFetcher } from "./fetchers.js";
import { offThread, type Pointer, type Slot } from "./library.js";
import { Owned } from "./owned.js";

export const libraryVersion: string = c.libraryVersion();

/** DuckDB does not take this value for a setting. */
export class BadSetting extends Error {
  constructor(readonly setting: string) {
    super(`the value of ${setting} is not valid`);
  }
}

/** `arrow/export.ts` reads these layouts as raw memory. */
const ARROW_LAYOUTS = {
  arrow_output_version: "1.0",
  arrow_large_buffer_size: "false",
  arrow_lossless_conversion: "false",
};

/** By their number of pointers, from one up. */
const CALLBACK_TYPES = [1, 2, 3].map((count) => koffi.pointer(koffi.proto("void", Array(count).fill("void *"))));

export class NativeDatabase {
  readonly #handle: Owned;
  readonly #callbacks: Pointer[] = [];

  private constructor(pointer: Pointer) {
    this.#handle = new Owned(pointer, () => {
      c.close([pointer]);
      for (const callback of this.#callbacks) koffi.unregister(callback);
    });
  }

  static async open(path: string, settings: Readonly<Record<string, string>>): Promise<NativeDatabase> {
    prepareFetcher();
    const [config, database, error]: [Slot, Slot, Slot] = [[null], [null], [null]];
    c.createConfig(config);
    try {
      for (const [name, value] of Object.entries({ ...settings, ...ARROW_LAYOUTS })) {
        if (c.setConfig(config[0] as Pointer, name, value) !== 0) throw new BadSetting(name);
      }
      if ((await offThread(c.open, path, database, config[0] as Pointer, error)) === 0) {
        return new NativeDatabase(database[0] as Pointer);
      }
      const message = koffi.decode.string(error[0]);
      c.free(error[0] as Pointer);
      throw new Error(message);
    } finally {
      c.destroyConfig(config);
    }
  }

  connect(): Promise<NativeConnection> {
    return this.#handle.use(async (database) => {
      const connection: Slot = [null];
      if ((await offThread(c.connect, database, connection)) !== 0) throw new Error("DuckDB gave no connection");
      return new NativeConnection(new Owned(connection[0] as Pointer, () => c.disconnect(connection), this.#handle));
    });
  }

  /**
   * A C function that runs `body` on the main thread while its caller waits, and lasts as long as the database. `fail` is
   * given its first argument and the message of what it throws.
   */
  callback(
    body: (...args: Pointer[]) => void,
    parameters: number,
    fail: (info: Pointer, message: string) => void,
  ): Pointer {
    const guarded = (info: Pointer, ...rest: Pointer[]): void => {
      try {
        body(info, ...rest);
      } catch (error) {
        fail(info, (error as Error).message);
      }
    };
    const callback = koffi.register(guarded, CALLBACK_TYPES[parameters - 1] as TypeObject);
    this.#callbacks.push(callback);
    return callback;
  }

  /** It stays open until its connections are closed too. */
  close(): void {
    this.#handle.close();
  }
}
