import { resolve } from "node:path";
import { FerryError } from "../../../lib/connector/index.js";
import { shownPath } from "../catalog/datasets.js";
import type { Connection } from "../connection.js";
import { errorSummary, nativeError } from "../errors.js";
import { libraryVersion } from "../native/database.js";
import { quoteText } from "../quote.js";

const SETTINGS = {
  http_timeout: "20",
  http_retries: "2",
  // A server that ignores ranges would be downloaded whole and unbounded.
  auto_fallback_to_full_download: "false",
  // It trusts a file's time, which a server gives only to the second.
  enable_external_file_cache: "false",
};

/** Loads the installed httpfs, or the one in `file`. Nothing is downloaded. */
export async function loadHttpfs(connection: Connection, file: string | undefined): Promise<void> {
  try {
    await connection.run(`LOAD ${file === undefined ? "httpfs" : quoteText(resolve(file))}`);
  } catch (error) {
    const which = file === undefined ? "is not installed" : `does not load from ${shownPath(file)}`;
    const isAbsent = file === undefined && /not found/.test(nativeError(error).text);
    const cause = isAbsent ? "" : ` (${errorSummary(nativeError(error))})`;
    throw new FerryError({
      code: "failed_precondition",
      problem: `S3 and HTTP data need DuckDB's httpfs extension, which ${which}${cause}`,
      remedy: `run "INSTALL httpfs" once in DuckDB ${libraryVersion} as the executor's user, or name a build for that version with --httpfs`,
    });
  }
  for (const [name, value] of Object.entries(SETTINGS)) await connection.run(`SET GLOBAL ${name} = ${value}`);
}
