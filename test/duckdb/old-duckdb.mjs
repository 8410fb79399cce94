// Preloaded into an executor process, this swaps DuckDB's binding for the 1.5.1 one, which conda-forge's httpfs fits.
import { createRequire } from "node:module";
import { join } from "node:path";

const NAME = "@duckdb/node-bindings";
const require = createRequire(import.meta.url);
const requireOld = createRequire(join(process.env.TEST_OLD_DUCKDB_HOME, "index.js"));
requireOld(NAME);
require.cache[require.resolve(NAME)] = require.cache[requireOld.resolve(NAME)];
