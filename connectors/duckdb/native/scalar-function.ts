import { bug } from "../../../lib/connector/index.js";
import { c } from "./api.js";
import type { NativeConnection } from "./connection.js";
import type { NativeDatabase } from "./database.js";
import type { Pointer } from "./library.js";
import type { TypeId } from "./logical-type.js";

export interface ScalarFunction {
  readonly name: string;
  /** The type of its one argument, or of all if it is variadic. */
  readonly parameter: TypeId;
  readonly returns: TypeId;
  readonly isVariadic?: boolean;
  readonly isVolatile?: boolean;
  /** Without this, DuckDB assumes that only a NULL argument gives NULL. */
  readonly decidesNulls?: boolean;
  /** Fills a vector from a chunk of flat vectors, on the main thread. The message of what it throws fails the query. */
  run(input: Pointer, output: Pointer): void;
}

/** Gives the function to every connection of the database. */
export function addScalarFunction(database: NativeDatabase, { handle }: NativeConnection, own: ScalarFunction): void {
  const body = (_: Pointer, input: Pointer, output: Pointer): void => own.run(input, output);
  const native = c.createFunction();
  const parameter = c.createType(own.parameter);
  const returns = c.createType(own.returns);
  try {
    c.setFunctionName(native, own.name);
    (own.isVariadic ? c.setVarargs : c.addParameter)(native, parameter);
    c.setReturnType(native, returns);
    if (own.isVolatile) c.setVolatile(native);
    if (own.decidesNulls) c.setSpecialHandling(native);
    c.setFunctionBody(native, database.callback(body, 3, c.setFunctionError));
    if (c.registerFunction(handle.value, native) !== 0) throw bug(`DuckDB did not take the function ${own.name}`);
  } finally {
    c.destroyType([parameter]);
    c.destroyType([returns]);
    c.destroyFunction([native]);
  }
}
