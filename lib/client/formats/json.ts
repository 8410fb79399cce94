import { mapRows, rowBatches, type TextOutput } from "./batches.js";
import { objectSpeller } from "./value-text.js";

/** An array of objects, one a line. A failed result lacks the closing bracket, so it cannot pass for a whole one. */
export async function writeJson(pieces: AsyncIterable<Uint8Array>, output: TextOutput): Promise<void> {
  let started = false;
  for await (const batch of rowBatches(pieces)) {
    if (batch.length === 0) continue;
    const spell = objectSpeller(
      batch.fields.map(({ name }) => name),
      batch.fields.map(({ type }) => type),
    );
    await output.write(`${started ? "," : "["}\n${mapRows(batch, spell).join(",\n")}`);
    started = true;
  }
  await output.write(started ? "\n]\n" : "[]\n");
}
