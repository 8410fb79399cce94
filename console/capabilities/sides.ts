// The sides that can be compared: each source behind this address, and dialect files that the user opens.
import { quoted } from "../../lib/base/error.js";
import { decodeSavedText } from "../../lib/base/saved-text.js";
import { type Dialect, NOTHING } from "../../lib/capabilities/dialect.js";
import { parseDialect } from "../../lib/capabilities/dialect-parse.js";
import { MAX_DIALECT_LENGTH, readSide, type Side } from "../../lib/capabilities/side.js";
import type { Capabilities } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import type { Api } from "../api.js";
import { bytesOf } from "../ui/files.js";

export interface NamedSide extends Side {
  readonly name: string;
  readonly dialect: Dialect;
  /** Its software, or that it is a file. */
  readonly note: string;
}

function sideOf(capabilities: Capabilities): NamedSide {
  const { sourceId: name, software: note } = capabilities;
  const side = readSide(capabilities, quoted(name));
  return { ...side, tables: [], name, note, dialect: side.dialect ?? NOTHING };
}

export async function loadSides(api: Api, isExecutor: boolean, signal: AbortSignal): Promise<NamedSide[]> {
  const consumers = isExecutor
    ? [await api.executor.getCapabilities({ select: {} }, { signal })]
    : (await api.negotiator.listConsumers({}, { signal })).consumers;
  return consumers.flatMap(({ capabilities }) => (capabilities ? [sideOf(capabilities)] : []));
}

/** It is read in the page, and not sent. */
export async function sideOfFile(file: File): Promise<NamedSide> {
  const label = quoted(file.name);
  const bytes = await bytesOf(file, MAX_DIALECT_LENGTH, "choose a Substrait dialect file");
  const dialect = parseDialect(decodeSavedText(bytes, label), label);
  return {
    name: file.name,
    note: "your file",
    dialect,
    sourceId: "",
    releases: undefined,
    limits: undefined,
    tables: [],
  };
}
