// The functions of DuckDB's C API that Ferry calls. Its enums are numbers, and a state of 0 is success.
import koffi from "koffi";
import { declare, type Pointer, type Slot } from "./library.js";
import { RESULT, type ResultValue } from "./result-struct.js";

const POINTER = "void *";
const OUT = koffi.out("void **");
const SLOT = koffi.inout("void **");
const TEXT = "const char *";
const INDEX = "uint64_t";

/** Text that the caller must free. */
const OWN_TEXT = koffi.disposable("str", declare<[Pointer]>("free", "void", POINTER));

type P = Pointer;
type Memory = Uint8Array;
const destroyer = (name: string) => declare<[Slot]>(name, "void", SLOT);
const action = (name: string) => declare<[P]>(name, "void", POINTER);
const setter = (name: string) => declare<[P, P]>(name, "void", POINTER, POINTER);
const textSetter = (name: string) => declare<[P, string]>(name, "void", POINTER, TEXT);
const stateOf = (name: string) => declare<[P], number>(name, "int", POINTER);
const countOf = (name: string, type = INDEX) => declare<[P | Memory], number>(name, type, POINTER);
const partOf = (name: string) => declare<[P], P>(name, POINTER, POINTER);
const partAt = (name: string) => declare<[P | Memory, number], P>(name, POINTER, POINTER, INDEX);
const textOf = (name: string) => declare<[P | Memory], string | null>(name, TEXT, POINTER);

export const c = {
  libraryVersion: declare<[], string>("library_version", TEXT),
  createConfig: declare<[Slot], number>("create_config", "int", OUT),
  setConfig: declare<[P, string, string], number>("set_config", "int", POINTER, TEXT, TEXT),
  destroyConfig: destroyer("destroy_config"),
  open: declare<[string, Slot, P, Slot], number>("open_ext", "int", TEXT, OUT, POINTER, OUT),
  malloc: declare<[number], P | null>("malloc", POINTER, "size_t"),
  free: action("free"),
  close: destroyer("close"),
  connect: declare<[P, Slot], number>("connect", "int", POINTER, OUT),
  interrupt: action("interrupt"),
  disconnect: destroyer("disconnect"),

  query: declare<[P, string, Memory], number>("query", "int", POINTER, TEXT, POINTER),
  prepare: declare<[P, string, Slot], number>("prepare", "int", POINTER, TEXT, OUT),
  prepareError: textOf("prepare_error"),
  bindText: declare<[P, number, string], number>("bind_varchar", "int", POINTER, INDEX, TEXT),
  destroyPrepared: destroyer("destroy_prepare"),
  resultError: textOf("result_error"),
  rowsChanged: countOf("rows_changed"),
  columnCount: countOf("column_count"),
  columnType: partAt("column_logical_type"),
  fetchChunk: declare<[ResultValue], P | null>("fetch_chunk", POINTER, RESULT),
  destroyResult: declare<[Memory]>("destroy_result", "void", POINTER),

  createType: declare<[number], P>("create_logical_type", POINTER, "int"),
  typeId: countOf("get_type_id", "int"),
  typeAlias: declare<[P], string | null>("logical_type_get_alias", OWN_TEXT, POINTER),
  decimalWidth: countOf("decimal_width", "uint8_t"),
  decimalScale: countOf("decimal_scale", "uint8_t"),
  listItemType: partOf("list_type_child_type"),
  arrayItemType: partOf("array_type_child_type"),
  mapKeyType: partOf("map_type_key_type"),
  mapValueType: partOf("map_type_value_type"),
  fieldCount: countOf("struct_type_child_count"),
  fieldName: declare<[P, number], string>("struct_type_child_name", OWN_TEXT, POINTER, INDEX),
  fieldType: partAt("struct_type_child_type"),
  labelCount: countOf("enum_dictionary_size", "uint32_t"),
  label: declare<[P, number], string>("enum_dictionary_value", OWN_TEXT, POINTER, INDEX),
  destroyType: destroyer("destroy_logical_type"),

  createChunk: declare<[BigUint64Array, number], P | null>("create_data_chunk", POINTER, POINTER, INDEX),
  chunkRows: countOf("data_chunk_get_size"),
  setChunkRows: declare<[P, number]>("data_chunk_set_size", "void", POINTER, INDEX),
  chunkColumns: countOf("data_chunk_get_column_count"),
  chunkVector: partAt("data_chunk_get_vector"),
  destroyChunk: destroyer("destroy_data_chunk"),
  vectorType: partOf("vector_get_column_type"),
  vectorData: partOf("vector_get_data"),
  vectorValidity: declare<[P], P | null>("vector_get_validity", POINTER, POINTER),
  makeValidityWritable: action("vector_ensure_validity_writable"),
  assignText: declare<[P, number, Memory, number]>(
    "vector_assign_string_element_len",
    "void",
    POINTER,
    INDEX,
    POINTER,
    INDEX,
  ),
  listItems: partOf("list_vector_get_child"),
  listItemCount: countOf("list_vector_get_size"),
  structField: partAt("struct_vector_get_child"),
  referenceVector: setter("vector_reference_vector"),
  sliceVector: declare<[P, P, number]>("slice_vector", "void", POINTER, POINTER, INDEX),
  createSelection: declare<[number], P>("create_selection_vector", POINTER, INDEX),
  selectionData: partOf("selection_vector_get_data_ptr"),
  destroySelection: action("destroy_selection_vector"),

  arrowOptions: declare<[P, Slot]>("connection_get_arrow_options", "void", POINTER, OUT),
  destroyArrowOptions: destroyer("destroy_arrow_options"),
  chunkToArrow: declare<[P, P, Memory], P | null>("data_chunk_to_arrow", POINTER, POINTER, POINTER, POINTER),
  schemaFromArrow: declare<[P, P, Slot], P | null>("schema_from_arrow", POINTER, POINTER, POINTER, OUT),
  destroyConvertedSchema: destroyer("destroy_arrow_converted_schema"),
  chunkFromArrow: declare<[P, P, P, Slot], P | null>("data_chunk_from_arrow", POINTER, POINTER, POINTER, POINTER, OUT),
  errorType: countOf("error_data_error_type", "int"),
  errorMessage: textOf("error_data_message"),
  destroyError: destroyer("destroy_error_data"),

  createAppender: declare<[P, string, string, string, Slot], number>(
    "appender_create_ext",
    "int",
    POINTER,
    TEXT,
    TEXT,
    TEXT,
    OUT,
  ),
  appendChunk: declare<[P, P], number>("append_data_chunk", "int", POINTER, POINTER),
  flushAppender: stateOf("appender_flush"),
  clearAppender: stateOf("appender_clear"),
  appenderError: partOf("appender_error_data"),
  destroyAppender: declare<[Slot], number>("appender_destroy", "int", SLOT),

  createFunction: declare<[], P>("create_scalar_function", POINTER),
  setFunctionName: textSetter("scalar_function_set_name"),
  addParameter: setter("scalar_function_add_parameter"),
  setVarargs: setter("scalar_function_set_varargs"),
  setReturnType: setter("scalar_function_set_return_type"),
  setVolatile: action("scalar_function_set_volatile"),
  setSpecialHandling: action("scalar_function_set_special_handling"),
  setFunctionBody: setter("scalar_function_set_function"),
  setFunctionError: textSetter("scalar_function_set_error"),
  registerFunction: declare<[P, P], number>("register_scalar_function", "int", POINTER, POINTER),
  destroyFunction: destroyer("destroy_scalar_function"),

  createTableFunction: declare<[], P>("create_table_function", POINTER),
  setTableName: textSetter("table_function_set_name"),
  addTableParameter: setter("table_function_add_parameter"),
  setTableBind: setter("table_function_set_bind"),
  setTableInit: setter("table_function_set_init"),
  setTableBody: setter("table_function_set_function"),
  registerTableFunction: declare<[P, P], number>("register_table_function", "int", POINTER, POINTER),
  destroyTableFunction: destroyer("destroy_table_function"),
  bindArgument: partAt("bind_get_parameter"),
  isNull: declare<[P], boolean>("is_null_value", "bool", POINTER),
  textOfValue: declare<[P], string>("get_varchar", OWN_TEXT, POINTER),
  destroyValue: destroyer("destroy_value"),
  addResultColumn: declare<[P, string, P]>("bind_add_result_column", "void", POINTER, TEXT, POINTER),
  setCardinality: declare<[P, number, boolean]>("bind_set_cardinality", "void", POINTER, INDEX, "bool"),
  setBindData: declare<[P, P, null]>("bind_set_bind_data", "void", POINTER, POINTER, POINTER),
  setBindError: textSetter("bind_set_error"),
  bindDataOfInit: partOf("init_get_bind_data"),
  setInitData: declare<[P, P, null]>("init_set_init_data", "void", POINTER, POINTER, POINTER),
  setMaxThreads: declare<[P, number]>("init_set_max_threads", "void", POINTER, INDEX),
  setInitError: textSetter("init_set_error"),
  bindDataOfScan: partOf("function_get_bind_data"),
  initDataOfScan: partOf("function_get_init_data"),
  setScanError: textSetter("function_set_error"),
};

/** The kinds of error that a caller can act on, as DuckDB names them in a query's error. */
const ERROR_KINDS: Readonly<Record<number, string>> = { 28: "IO", 33: "Out of Memory" };

/** Frees a `duckdb_error_data`. */
export function takeError(error: Pointer): Error {
  const kind = ERROR_KINDS[c.errorType(error)];
  const message = c.errorMessage(error);
  c.destroyError([error]);
  return new Error(kind ? `${kind} Error: ${message}` : String(message));
}
