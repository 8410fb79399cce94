// The function through which DuckDB has Ferry compute on JSON, numerics and PostgreSQL's other types.
import { allValid, BadValue, bug, clearBit, EVALUATORS } from "../../lib/connector/index.js";
import { forEachTextRow } from "./arrow/export.js";
import { c } from "./native/api.js";
import type { NativeConnection } from "./native/connection.js";
import type { NativeDatabase } from "./native/database.js";
import type { Pointer } from "./native/library.js";
import { TypeId } from "./native/logical-type.js";
import { Owned } from "./native/owned.js";
import { addScalarFunction } from "./native/scalar-function.js";
import { vectorValidity } from "./native/vectors.js";
import { EVALUATE, EVALUATOR_NAMES } from "./sql/opaque.js";
import { RESULT_TOO_LARGE } from "./sql/size-checks.js";

/** It runs on the main thread, a vector at a time. `room` bounds the text that it makes for one. */
export function addEvaluateFunction(database: NativeDatabase, connection: NativeConnection, room: number): void {
  /** The first column names the evaluator, and the others are its arguments. */
  const run = (input: Pointer, output: Pointer): void => {
    const count = c.chunkRows(input);
    const validity = allValid(count);
    let bytes = 0;
    // The chunk is DuckDB's to free.
    const source = { chunk: new Owned(input, () => {}), options: connection.arrowOptions };
    forEachTextRow(source, ([position, ...args], row) => {
      const evaluate = EVALUATORS.get(EVALUATOR_NAMES[Number(position)] ?? "");
      if (evaluate === undefined) throw bug("DuckDB asked for an evaluator that does not exist");
      const result = args.includes(null) ? null : evaluate(...(args as string[]));
      if (result === null) return clearBit(validity, row);
      const text = Buffer.from(String(result));
      bytes += text.length;
      if (bytes > room) throw new BadValue(RESULT_TOO_LARGE);
      c.assignText(output, row, text, text.length);
    });
    c.makeValidityWritable(output);
    vectorValidity(output, count)?.set(validity);
  };
  const text = TypeId.VARCHAR;
  const evaluate = { name: EVALUATE, parameter: text, returns: text, isVariadic: true, decidesNulls: true, run };
  addScalarFunction(database, connection, evaluate);
}
