import { quoted, type SqlColumn, type SqlTable } from "../../../../lib/connector/index.js";
import { ColumnNotations } from "../../catalog/column-notations.js";
import type { Dataset } from "../../catalog/datasets.js";
import { describeColumns, fileList, guessedTextBytes, unreadable } from "../../catalog/describe.js";
import type { Candidate, Proof } from "../../catalog/infer.js";
import { NO_PARTITIONS, type Partitions, partitionsOf } from "../../catalog/partitions.js";
import { provenColumn } from "../../catalog/proven-column.js";
import { mapFiles } from "../../catalog/text-file.js";
import { isFileError, nativeError } from "../../errors.js";
import { balancedUnion } from "../../files/union.js";
import { quoteName, quoteText } from "../../quote.js";
import type { SnapshotContext, TableFormat } from "../format.js";
import { ProvenTypes } from "../text/proven-types.js";
import { refuseKeysAbove, scanGroups } from "../text/scan-groups.js";
import { TextFiles } from "../text/text-files.js";
import { findMalformedLine, type JsonLayout, jsonSyntax } from "./lines.js";
import { detectSchema, type JsonPiece, type JsonSchema, schemaTakes } from "./schema.js";
import { withoutStandIn } from "./twin-keys.js";

export const jsonFormat: TableFormat = {
  name: "json",
  ending: /\.(jsonl|ndjson)(\.(gz|gzip|zst|zstd))?$/i,
  // In a folder a .json file may well be a plan, unless it is named as Spark names its parts.
  endingIfServedAlone: /\.json$/i,
  partName: /^part-.*\.json(\.(gz|zst))?$/,
  partHeader: /^\{\s*"/,
  isText: true,
  snapshot: async (dataset, context) => [await (await context.kept.state(JsonTable)).describe(dataset, context)],
};

class JsonTable {
  readonly #files = new TextFiles<JsonLayout>();
  readonly #types = new ProvenTypes<JsonLayout>();
  /** That of the pieces whose types are proven. */
  #schema: JsonSchema | undefined;
  readonly #filledPaths = new Set<string>();

  /** Plain JSON Lines, or one array of objects, is read as it is. Other encodings and line ends need a tidy copy. */
  async describe(dataset: Dataset, context: SnapshotContext): Promise<SqlTable> {
    const syntax = jsonSyntax(dataset);
    const pieces = await this.#files.update(dataset, { syntax, context });
    const ifFileError = (work: (error: unknown) => Promise<SqlTable>) => (error: unknown) =>
      isFileError(nativeError(error)) ? work(error) : Promise.reject(error);
    const table = await this.#describePieces(dataset, pieces, context)
      .catch(
        ifFileError(async () => {
          const tidy = await this.#files.update(dataset, { syntax, context, untidy: this.#types.unseen(pieces) });
          return this.#describePieces(dataset, tidy, context);
        }),
      )
      .catch(
        ifFileError(async (error) => {
          await mapFiles(dataset, (path) => findMalformedLine(path, dataset));
          // DuckDB's own message names the copy, and not the cause.
          if (!/^malformed JSON/i.test(nativeError(error).text)) throw error;
          throw unreadable("its array is not JSON", "close it, and remove comments and trailing commas");
        }),
      );
    this.#files.lendTo(context);
    return table;
  }

  release(): Promise<void> {
    return this.#files.release();
  }

  async #describePieces(dataset: Dataset, pieces: readonly JsonPiece[], context: SnapshotContext): Promise<SqlTable> {
    const { connection } = context;
    const known = this.#types.onlyGrew(pieces) ? this.#schema : undefined;
    if (known === undefined) this.#filledPaths.clear();
    const isKept =
      known && (await schemaTakes(connection, known, { added: this.#types.unseen(pieces), filled: this.#filledPaths }));
    const schema = isKept ? known : await detectSchema(dataset, pieces, context);
    const { partitions, storedKeys } = partitionsBeside(dataset, [...schema.types.keys()]);
    const read = schema.edited ?? pieces;
    const scanOf = (some: readonly JsonPiece[]): string => scanSql(dataset, some, { schema, partitions });
    const described = await describeColumns(connection, scanOf(read.slice(0, 1)));
    const notations = new ColumnNotations(dataset, ",");
    notations.checkNames(described.map(({ name }) => name));
    const asRead = described.map((column) => (notations.declaredFor(column.name) ? asText(column) : column));
    const candidates = asRead.map(({ name, sql, type }) => ({
      cell: sql,
      text: sql,
      notations: notations.declaredFor(name) ?? (type?.kind === "string" ? notations.times : []),
    }));
    const signature = JSON.stringify([asRead, [...schema.types]]);
    const { proofs, rows } = await this.#types.prove(connection, candidates, { pieces: read, scanOf, signature });
    this.#schema = schema;
    const columns = asRead.map((column, i) =>
      withoutStandIn(
        provenColumn(column, { dataset, candidate: candidates[i] as Candidate, proof: proofs[i] as Proof }),
        schema.twins,
      ),
    );
    const nullableKey = columns.find(({ name, type }) => type?.nullable && storedKeys.includes(name.toLowerCase()));
    if (nullableKey) throw keyConflict(nullableKey.name);
    return {
      name: [dataset.name],
      from: scanOf(read),
      columns,
      rows,
      bytes: guessedTextBytes(columns, rows, dataset.files),
    };
  }
}

/** A column whose type is declared, as the text that is to spell it. */
const asText = ({ name }: SqlColumn): SqlColumn => ({
  name,
  type: { kind: "string", nullable: true },
  nativeType: "VARCHAR",
  sql: `CAST(${quoteName(name)} AS VARCHAR)`,
});

function scanSql(
  dataset: Dataset,
  pieces: readonly JsonPiece[],
  { schema, partitions }: { schema: JsonSchema; partitions: Partitions },
): string {
  const names = [...schema.types.keys()];
  const types = [...schema.types].map(([name, type]) => `${quoteName(name)}: ${quoteText(type)}`);
  const selects = scanGroups(pieces, () => "").map((group) => {
    if (partitions.keys.length > 0) refuseKeysAbove(dataset, group, names);
    const files = fileList(group.map(({ facts }) => facts));
    const read = `read_json(${files}, format = 'auto', records = true, ${partitions.options}, columns = {${types.join(", ")}})`;
    return `SELECT ${[...names, ...partitions.keys].map(quoteName).join(", ")} FROM ${read}`;
  });
  return balancedUnion(selects);
}

const keyConflict = (key: string): Error =>
  unreadable(
    `both its folders and its records give ${quoted(key)}`,
    "have every record give all the folders' keys, or none of them",
  );

/** DuckDB takes all keys from the folders, over what the records give, or none. */
function partitionsBeside(dataset: Dataset, keys: readonly string[]): { partitions: Partitions; storedKeys: string[] } {
  const partitions = partitionsOf(dataset);
  const storedKeys = partitions.keys
    .map((key) => key.toLowerCase())
    .filter((key) => keys.some((own) => own.toLowerCase() === key));
  const [stored] = storedKeys;
  if (stored !== undefined && storedKeys.length < partitions.keys.length) throw keyConflict(stored);
  return { partitions: stored === undefined ? partitions : NO_PARTITIONS, storedKeys };
}
