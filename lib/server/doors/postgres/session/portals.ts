// Prepared statements and portals, as a session keeps them.

import type { PgType } from "../../../../frontend/binder/pg-types.js";
import type { Command } from "../../../../frontend/sql/commands.js";
import type { PlannedStatement, SqlStatement } from "../../../statements/statements.js";
import type { ResultColumn } from "../wire/replies.js";
import type { Kind } from "./kept.js";
import type { Result } from "./result.js";

export interface Description {
  readonly parameters: readonly PgType[];
  /** Undefined if the statement gives no rows. */
  readonly columns: readonly ResultColumn[] | undefined;
}

export interface Prepared {
  /** Undefined if the text has no statement. */
  readonly command: Command | undefined;
  /** Undefined where a type is to be inferred. */
  readonly declared: readonly (PgType | undefined)[];
  /** Unset while nobody has needed it. */
  description?: Description;
}

/** A statement with its values. */
export interface Portal {
  readonly command: Command | undefined;
  /** What the binder is given, with the session as it was then. Unset if the statement needs no plan. */
  readonly statement: SqlStatement | undefined;
  readonly columns: Description["columns"];
  /** True for binary. */
  readonly formats: readonly boolean[];
  /** Kept only during the call that made it, against whose memory it counts. */
  planned?: PlannedStatement | undefined;
  result?: Result;
  hasRun?: boolean;
}

const ITEM_BYTES = 512;
const FIELD_BYTES = 64;

const columnBytes = (columns: Description["columns"] = []): number =>
  columns.reduce((bytes, { name }) => bytes + FIELD_BYTES + 2 * name.length, 0);

export const PREPARED: Kind<Prepared> = {
  noun: "prepared statement",
  most: 10_000,
  missingState: "26000",
  duplicateState: "42P05",
  bytesOf: ({ command, declared, description }) =>
    ITEM_BYTES +
    2 * (command?.sql.length ?? 0) +
    8 * (declared.length + (description?.parameters.length ?? 0)) +
    columnBytes(description?.columns),
};

export const PORTALS: Kind<Portal> = {
  noun: "portal",
  most: 64,
  missingState: "34000",
  duplicateState: "42P03",
  bytesOf: ({ command, statement, columns }) =>
    (statement?.parameters ?? []).reduce<number>(
      (bytes, value) => bytes + FIELD_BYTES + 2 * String(value).length,
      8 * ITEM_BYTES + 2 * (command?.sql.length ?? 0) + columnBytes(columns),
    ),
  close: ({ result }) => result?.close(),
};
