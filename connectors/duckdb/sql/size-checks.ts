// SQL that asks whether a vector's values fit in memory before they are made. value-room.ts answers.
import { innerTypes, isBinary, isHeldAsText, type Operand, type SqlFlavor } from "../../../lib/connector/index.js";

const PREFIX = "ferry_size_";

export const CHECKS = {
  /** True if values of these sizes are too large. */
  tooLarge: `${PREFIX}too_large`,
  /** The same for a value that DuckDB makes once, while it plans. */
  constantTooLarge: `${PREFIX}constant_too_large`,
  /** These fail the query themselves. */
  sentSize: `${PREFIX}sent`,
  sentRow: `${PREFIX}sent_row`,
  sentText: `${PREFIX}sent_text`,
  sentBinary: `${PREFIX}sent_binary`,
} as const;

export const RESULT_TOO_LARGE = `${PREFIX}result_too_large`;

/** A whole vector of values up to this size always fits, so they are not asked about. */
export const SMALL_BYTES = 8192;

export const SLOT_BYTES = 16;

/** Undefined for a type whose values all have one size. */
export function bytesOf({ sql, type }: Operand, newName: () => string): string | undefined {
  if (isHeldAsText(type)) return `strlen(${sql})`;
  if (isBinary(type)) return `octet_length(${sql})`;
  const listBytes = (list: string, item: Operand["type"]): string => {
    const name = newName();
    const each = bytesOf({ sql: name, type: item }, newName);
    const inside = each && `coalesce(list_sum(list_transform(${list}, lambda ${name}: ${each})), 0) + `;
    return `${inside ?? ""}${SLOT_BYTES} * len(${list})`;
  };
  if (type.kind === "list") return listBytes(sql, type.element);
  if (type.kind === "map") {
    return `${listBytes(`map_keys(${sql})`, type.key)} + ${listBytes(`map_values(${sql})`, type.value)}`;
  }
  const fields = type.kind === "struct" ? innerTypes(type) : [];
  const sizes = fields.flatMap(
    (field, i) => bytesOf({ sql: `struct_extract(${sql}, 'f${i}')`, type: field }, newName) ?? [],
  );
  return sizes.length > 0 ? `list_sum([${sizes.join(", ")}])` : undefined;
}

const after = (check: string, bytes: string, sql: string): string =>
  `CASE WHEN CASE WHEN ${bytes} > ${SMALL_BYTES} THEN ${check} END THEN NULL ELSE ${sql} END`;

function checkedColumn(value: Operand, newName: () => string): string {
  const { sql, type } = value;
  const bytes = bytesOf(value, newName);
  if (bytes === undefined) return sql;
  const name = isHeldAsText(type) ? CHECKS.sentText : isBinary(type) ? CHECKS.sentBinary : undefined;
  const check = name ? `${name}(${sql})` : `${CHECKS.sentSize}(${bytes})`;
  // As `after`, but it costs a small value only the comparison.
  return `CASE WHEN ${bytes} > ${SMALL_BYTES} THEN CASE WHEN ${check} THEN NULL ELSE ${sql} END ELSE ${sql} END`;
}

/** More columns than this can be too large together while each one is small. */
const MAX_COLUMNS_CHECKED_APART = 8;

/** DuckDB copies each row's value into its result, also where many rows share one. */
export const checkedResult: NonNullable<SqlFlavor["sent"]> = (value, newName, row) => {
  const sql = checkedColumn(value, newName);
  const sizes = value === row[0] ? row.flatMap((column) => bytesOf(column, newName) ?? []) : [];
  if (sizes.length <= MAX_COLUMNS_CHECKED_APART) return sql;
  const bytes = `list_sum([${sizes.join(", ")}])`;
  return after(`${CHECKS.sentRow}(${bytes})`, bytes, sql);
};
