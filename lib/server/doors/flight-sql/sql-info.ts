// What GetSqlInfo tells of the server and its SQL.
import { Bool, DenseUnion, type Field, Int32, Int64, List, Map_, makeData, Struct, Uint32, Utf8 } from "apache-arrow";
import { PACKAGE_VERSION } from "../../../base/package.js";
import { readDialect } from "../../../capabilities/side.js";
import { UPSTREAM_LAYOUT } from "../../../capabilities/wire-support.js";
import { MAX_QUERY_BYTES } from "../../../frontend/sql/limits.js";
import type { Capabilities } from "../../../gen/ferry/v1/capabilities_pb.js";
import { columnOf, optional, required, streamOfColumns } from "./result-table.js";

/** Its JavaScript type says which member of Flight SQL's union it goes in. */
type InfoValue = string | boolean | bigint | number | readonly string[] | ReadonlyMap<number, readonly number[]>;

const entries = new Struct([required("key", new Int32()), optional("value", new List(optional("item", new Int32())))]);

const MEMBERS: readonly Field[] = [
  required("string_value", new Utf8()),
  required("bool_value", new Bool()),
  required("bigint_value", new Int64()),
  required("int32_bitmask", new Int32()),
  required("string_list", new List(optional("item", new Utf8()))),
  required("int32_to_int32_list_map", new Map_(required("entries", entries))),
];

const memberOf = (value: InfoValue): number =>
  ["string", "boolean", "bigint", "number", "list", "object"].indexOf(Array.isArray(value) ? "list" : typeof value);

const UNION = new DenseUnion([...MEMBERS.keys()], [...MEMBERS]);

export const INFO_FIELDS: readonly Field[] = [required("info_name", new Uint32()), required("value", UNION)];

const words = (text: string): string[] => text.split(" ");

/** The same on every server, by Flight SQL's numbers. JDBC's driver fails on a number that it asks for and lacks. */
const FIXED: Readonly<Record<number, InfoValue>> = {
  0: "Ferry", // name
  1: PACKAGE_VERSION, // version
  2: "23.0.0", // the Arrow release whose Flight it speaks
  4: true, // takes SQL
  5: true, // takes Substrait
  8: 0, // no transactions
  9: false, // no action that cancels
  10: false, // no bulk ingestion
  11: false, // nor in a transaction
  100: 0, // prepared statements do not expire
  101: 0, // nor do transactions
  500: false, // SQL creates no catalogs
  501: false, // and no schemas
  503: 3, // bare names fold to lower case
  504: '"', // the quote for names
  505: 0, // quoted names keep their case, for which there is no value
  506: true, // every listed table can be read
  507: 0, // NULL sorts high
  508: words("ILIKE LIMIT OFFSET"), // keywords beyond the standard's
  509: [], // no functions in JDBC's escape syntax: for numbers,
  510: [], // for text,
  511: [], // of the system
  512: [], // or for times
  513: "\\", // the escape in patterns
  514: "$", // further characters in bare names
  515: true, // column aliases
  516: true, // NULL + x is NULL
  517: new Map(), // no CONVERT
  518: true, // table aliases,
  519: false, // which need not differ from the tables' names
  520: true, // ORDER BY takes expressions,
  521: true, // and columns that are not selected
  522: 0b11, // so does GROUP BY
  523: true, // LIKE takes ESCAPE
  524: true, // columns may be NOT NULL
  525: 0, // none of ODBC's grammars whole,
  526: 0, // and no level of SQL-92
  527: false, // no integrity constraints
  528: 0b110, // outer joins, full ones too
  529: "schema",
  530: "procedure",
  531: "source", // the word for a catalog,
  532: true, // which stands first in a name
  533: 0, // schemas
  534: 0, // and catalogs stand in no procedure call, index or privilege
  535: 0, // no positioned commands
  536: false, // no SELECT FOR UPDATE
  537: false, // no stored procedures
  538: 0b1111, // subqueries in comparisons, EXISTS, IN and quantifiers,
  539: true, // also correlated
  540: 0b11, // UNION and UNION ALL
  // Limits, of which zero is none.
  ...Object.fromEntries(Array.from({ length: 21 }, (_, i) => [541 + i, 0n])),
  556: false, // there is no limit on a row for blobs to count towards
  557: BigInt(MAX_QUERY_BYTES), // a statement's length
  562: 0, // no isolation level by default,
  563: false, // no transactions,
  564: 0b1, // and so only the level "none"
  565: false, // definitions neither commit a transaction
  566: false, // nor are ignored in one
  567: 0b10, // results are read forward only,
  568: 0,
  569: 0b10, // and are read-only
  570: 0,
  571: 0,
  572: false, // no batches of updates
  573: false, // no savepoints
  574: false, // no named parameters
  575: false, // no locators
  576: false, // no stored functions
};

const READ_ONLY: number = 3;
const OLDEST_SUBSTRAIT: number = 6;
const NEWEST_SUBSTRAIT: number = 7;
const CREATES_TABLES: number = 502;

let lastDialect = { text: "", writes: false, defines: false };

/** A dialect is slow to parse, and rarely changes. */
function changesIn(text: string): typeof lastDialect {
  if (text !== lastDialect.text) {
    const relations = readDialect(text, "the server")?.relations;
    lastDialect = { text, writes: relations?.has("WRITE") ?? false, defines: relations?.has("DDL") ?? false };
  }
  return lastDialect;
}

function infoOf({ wire, dialect }: Capabilities, wanted: readonly number[]): Record<number, InfoValue> {
  const releases = wire.filter(({ layout }) => layout === UPSTREAM_LAYOUT);
  const first = releases[0];
  const last = releases.at(-1);
  return {
    ...(wanted.includes(READ_ONLY) && { [READ_ONLY]: !changesIn(dialect).writes }),
    ...(wanted.includes(CREATES_TABLES) && { [CREATES_TABLES]: changesIn(dialect).defines }),
    ...(first && last && { [OLDEST_SUBSTRAIT]: `${first.oldest}.0`, [NEWEST_SUBSTRAIT]: `${last.newest}.0` }),
  };
}

/** An empty list asks for all ids. Unknown ids are left out. */
export async function sqlInfo(ids: readonly number[], capabilities: () => Promise<Capabilities>): Promise<Uint8Array> {
  const own = [READ_ONLY, OLDEST_SUBSTRAIT, NEWEST_SUBSTRAIT, CREATES_TABLES];
  const wanted = ids.length > 0 ? [...new Set(ids)] : [...Object.keys(FIXED).map(Number), ...own].sort((a, b) => a - b);
  const all = { ...FIXED, ...(wanted.some((id) => own.includes(id)) && infoOf(await capabilities(), wanted)) };
  const known = wanted.filter((id) => id in all);
  const values = known.map((id) => all[id] as InfoValue);
  const members = MEMBERS.map((): InfoValue[] => []);
  const valueOffsets = Int32Array.from(values, (value) => (members[memberOf(value)] as InfoValue[]).push(value) - 1);
  const union = makeData({
    type: UNION,
    length: values.length,
    typeIds: Int8Array.from(values, memberOf),
    valueOffsets,
    children: MEMBERS.map(({ type }, i) => columnOf(type, members[i] ?? [])),
  });
  return streamOfColumns(INFO_FIELDS, [[columnOf(new Uint32(), known), union]]);
}
