// The structs of Arrow's C data interface. Every field takes 8 bytes on the platforms that DuckDB supports.

/** The positions of an `ArrowArray`'s fields. */
export const ARRAY = {
  length: 0,
  nulls: 1,
  bufferCount: 3,
  childCount: 4,
  buffers: 5,
  children: 6,
  release: 8,
} as const;
export const ARRAY_FIELDS = 10;

/** The positions of an `ArrowSchema`'s fields. */
export const SCHEMA = { format: 0, name: 1, metadata: 2, flags: 3, childCount: 4, children: 5, release: 7 } as const;
export const SCHEMA_FIELDS = 9;

export const NULLABLE_FLAG = 2n;
