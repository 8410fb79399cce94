// Reads and writes capabilities as one dialect file. Fields that the dialect schema lacks go under `metadata.ferry`.

import { fromJson, type JsonValue } from "@bufbuild/protobuf";
import { type Document, isMap, parseDocument } from "yaml";
import { z } from "zod";
import { FerryError } from "../base/error.js";
import { readSavedText } from "../base/saved-text.js";
import { type Capabilities, CapabilitiesSchema, LimitsSchema, type Table } from "../gen/ferry/v1/capabilities_pb.js";
import { CapabilitiesSchema as LegacySchema } from "../gen/substrait/capabilities_pb.js";
import { formatDialect } from "./dialect-format.js";
import { parseDialect } from "./dialect-parse.js";
import { fromSubstraitCapabilities } from "./legacy.js";
import { profileFile } from "./profiles.js";
import { readRanges } from "./wire-support.js";
import { parseYaml, suggestingKeys } from "./yaml-file.js";

const LIMIT_NAMES = LimitsSchema.fields.map(({ name }) => name);
const LEGACY_KEYS = LegacySchema.fields.flatMap(({ name, jsonName }) => [name, jsonName]);

const tableFacts = ({ name, sourceId, rows, bytes, columns, problem, writable }: Table): object => ({
  // Keep the name as a list if one of its parts contains a dot.
  name: name.some((part) => part.includes(".")) ? name : name.join("."),
  source_id: sourceId || undefined,
  rows,
  bytes,
  problem: problem || undefined,
  writable: writable || undefined,
  columns: columns.map(
    ({
      name,
      type,
      exactType,
      nativeType,
      fieldNames,
      onlyNulls,
      behavesAs,
      enumName,
      enumLabels,
      collation,
      problem,
      remedy,
      keyPosition,
      recordFields,
    }) => ({
      name,
      ...(type ? { type } : { native_type: nativeType }),
      exact_type: exactType || undefined,
      field_names: fieldNames.length > 0 ? fieldNames : undefined,
      only_nulls: onlyNulls || undefined,
      behaves_as: behavesAs || undefined,
      enum_name: enumName || undefined,
      enum_labels: enumLabels.length > 0 ? enumLabels : undefined,
      collation: collation || undefined,
      record_fields: recordFields.length > 0 ? recordFields.map(({ name, type }) => ({ name, type })) : undefined,
      key_position: keyPosition || undefined,
      problem: problem || undefined,
      remedy: (problem && remedy) || undefined,
    }),
  ),
});

export function capabilitiesDocument(capabilities: Capabilities): Document {
  const { dialect, software, sourceId, flightPort, wire, limits, tables } = capabilities;
  const document = parseDocument(dialect.trim() ? dialect : "metadata: {}");
  if (document.errors.length > 0 || !isMap(document.contents)) {
    throw new FerryError({
      code: "failed_precondition",
      problem: "the dialect is not a YAML mapping",
      remedy: "check that the capabilities came from a Ferry service",
    });
  }
  const declared = LimitsSchema.fields.map(({ name, localName }) => [
    name,
    Reflect.get(limits ?? {}, localName) || undefined,
  ]);
  const facts = {
    ...document.toJS().metadata?.ferry,
    software: software || undefined,
    source_id: sourceId || undefined,
    flight_port: flightPort || undefined,
    wire: wire.map(({ layout, oldest, newest }) => ({ layout, oldest, newest })),
    limits: limits && Object.fromEntries(declared),
    tables: tables.map(tableFacts),
  };
  document.setIn(["metadata", "ferry"], document.createNode(facts));
  return document;
}

/** Standard dialect YAML, which `parseCapabilities` reads back. */
export const formatCapabilities = (capabilities: Capabilities): string =>
  capabilitiesDocument(capabilities).toString({ lineWidth: 0, flowCollectionPadding: false });

const count = z.int().min(0).optional();
const text = z.string().optional();
// Unquoted, 0.100 would be read as the number 0.1.
const release = z.string('expected a release in quotes, such as "0.57"').optional();
const column = z.looseObject({ name: z.string(), type: text, native_type: text, only_nulls: z.boolean().optional() });

const facts = z.object({
  software: text,
  source_id: text,
  flight_port: z.int().min(0).max(65_535).optional(),
  wire: z.array(z.object({ layout: text, oldest: release, newest: release })).optional(),
  limits: z
    .strictObject(Object.fromEntries(LIMIT_NAMES.map((name) => [name, count])), suggestingKeys(LIMIT_NAMES))
    .optional(),
  tables: z
    .array(
      z.object({
        name: z.union([z.string().transform((name) => name.split(".")), z.array(z.string())]),
        source_id: text,
        rows: count,
        bytes: count,
        problem: text,
        writable: z.boolean().optional(),
        columns: z.array(column).optional(),
      }),
    )
    .optional(),
});

const capabilitiesFile = z.looseObject({ metadata: z.looseObject({ ferry: facts.optional() }).nullish() });

/** Reads a dialect file, or the older `substrait.Capabilities` as JSON or YAML. `label` names the text in errors. */
export function parseCapabilities(source: string, label = "the capabilities"): Capabilities {
  const { value, errorAt } = parseYaml(source, capabilitiesFile, label);
  const isLegacy = LEGACY_KEYS.some((key) => key in value);
  const dialect = isLegacy ? "" : formatDialect(parseDialect(source, label));
  try {
    if (isLegacy) return fromSubstraitCapabilities(fromJson(LegacySchema, value as JsonValue));
    const capabilities = fromJson(CapabilitiesSchema, (value.metadata?.ferry ?? {}) as JsonValue);
    readRanges(capabilities.wire);
    return { ...capabilities, dialect };
  } catch (error) {
    if (error instanceof FerryError) throw errorAt([], error.problem, error.remedy);
    throw errorAt([], (error as Error).message, "correct that field");
  }
}

/** Loads capabilities by the name of a profile that Ferry ships, or from a file. */
export function loadCapabilities(nameOrFile: string): Capabilities {
  const file = profileFile(nameOrFile);
  return parseCapabilities(readSavedText(file, "profile"), file);
}
