// Primary keys, each as PostgreSQL has it: a constraint, and a unique index of the same name.
import { quotedName } from "../../binder/quoting.js";
import type { Key, Listing } from "./listing.js";
import { type Declaration, type Row, STANDS_FOR } from "./relation.js";

/** PostgreSQL has keys only on B-trees, and tools look for that. */
export const BTREE = { oid: 403, name: "btree" } as const;

export interface KeyColumn {
  readonly name: string;
  /** Among the table's columns, from 1. */
  readonly number: number;
}

/** `known` gives what a key's rows hold without its table being described, and `rest` what each of them adds. */
export const keyRows =
  (known: (key: Key, listing: Listing) => Row, rest: (columns: readonly KeyColumn[], key: Key) => Row[]) =>
  (listing: Listing): Row[] =>
    listing.keys.flatMap((key) => {
      const [shared, columns] = [known(key, listing), key.columns()];
      if (columns === undefined) return [{ ...shared, [STANDS_FOR]: key.of }];
      return columns.length === 0 ? [] : rest(columns, key).map((row) => ({ ...shared, ...row }));
    });

const listOf = (columns: readonly KeyColumn[]): string => columns.map(({ name }) => quotedName(name)).join(", ");
const numbersOf = (columns: readonly KeyColumn[]): number[] => columns.map(({ number }) => number);

export const constraintText = (columns: readonly KeyColumn[]): string => `PRIMARY KEY (${listOf(columns)})`;

export function indexText(columns: readonly KeyColumn[], { name, of }: Key, isShort = false): string {
  const table = (isShort && of.isVisible ? [of.name] : [of.schema.name, of.name]).map(quotedName).join(".");
  return `CREATE UNIQUE INDEX ${quotedName(name)} ON ${table} USING ${BTREE.name} (${listOf(columns)})`;
}

export const KEY_TABLES: Readonly<Record<string, Declaration>> = {
  pg_am: {
    oid: 2601,
    columns: "oid:oid amname amhandler amtype",
    rows: () => [{ oid: BTREE.oid, amname: BTREE.name, amhandler: "bthandler", amtype: "i" }],
  },
  pg_constraint: {
    oid: 2606,
    columns: `oid:oid conname connamespace:oid contype condeferrable:bool condeferred:bool convalidated:bool conrelid:oid
      contypid:oid conindid:oid conparentid:oid confrelid:oid confupdtype confdeltype confmatchtype conislocal:bool
      coninhcount:int4 connoinherit:bool conkey:int2[] confkey:int2[] conbin`,
    usual: {
      convalidated: true,
      confupdtype: " ",
      confdeltype: " ",
      confmatchtype: " ",
      conislocal: true,
      connoinherit: true,
    },
    rows: keyRows(
      ({ constraintOid, name, indexOid, of }) => ({
        oid: constraintOid,
        conname: name,
        connamespace: of.schema.oid,
        contype: "p",
        conrelid: of.oid,
        conindid: indexOid,
        confrelid: 0,
      }),
      (columns) => [{ conkey: numbersOf(columns) }],
    ),
  },
  pg_index: {
    oid: 2610,
    columns: `indexrelid:oid indrelid:oid indnatts:int2 indnkeyatts:int2 indisunique:bool indnullsnotdistinct:bool
      indisprimary:bool indisexclusion:bool indimmediate:bool indisclustered:bool indisvalid:bool indcheckxmin:bool
      indisready:bool indislive:bool indisreplident:bool indkey:int2vector indcollation:oidvector indclass:oidvector
      indoption:int2vector indexprs indpred`,
    usual: {
      indisunique: true,
      indisprimary: true,
      indimmediate: true,
      indisvalid: true,
      indisready: true,
      indislive: true,
    },
    rows: keyRows(
      ({ indexOid, of }) => ({ indexrelid: indexOid, indrelid: of.oid }),
      (columns) => [
        {
          indnatts: columns.length,
          indnkeyatts: columns.length,
          indkey: numbersOf(columns),
          indoption: columns.map(() => 0),
        },
      ],
    ),
  },
  pg_indexes: {
    columns: "schemaname tablename indexname tablespace indexdef",
    rows: keyRows(
      ({ name, of }) => ({ schemaname: of.schema.name, tablename: of.name, indexname: name }),
      (columns, key) => [{ indexdef: indexText(columns, key) }],
    ),
  },
};
