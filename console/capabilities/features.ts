// The rows of the matrix: each type, relation, expression and function that any side has.
import { type Dialect, type Entry, findEntry, SECTIONS, type Section } from "../../lib/capabilities/dialect.js";
import { nameParts } from "../../lib/capabilities/differences.js";
import { dialectGaps } from "../../lib/capabilities/gaps.js";
import { splitKey } from "../../lib/capabilities/vocabulary.js";

export interface Form {
  /** A function's argument types. Empty for anything else. */
  readonly signature: string;
  /** By side. Undefined where it lacks the form. */
  readonly entries: readonly (Entry | undefined)[];
  /** By side: whether another side allows more of it. */
  readonly isNarrower: readonly boolean[];
}

export interface Feature {
  readonly section: Section;
  readonly name: string;
  readonly library: string;
  readonly forms: Form[];
}

/** The keys that a dialect has, but with fewer options or tighter bounds than another. */
const narrowerKeys = (own: Dialect, all: readonly Dialect[]): Set<string> =>
  new Set(
    all
      .flatMap((other) => (other === own ? [] : dialectGaps(other, own)))
      .flatMap(({ section, extension, name, parts }) => (parts.length > 0 ? [[section, extension, name].join()] : [])),
  );

export function featuresOf(dialects: readonly Dialect[]): Feature[] {
  const narrower = dialects.map((own) => narrowerKeys(own, dialects));
  const features = new Map<string, Feature>();
  for (const section of SECTIONS) {
    for (const key of new Set(dialects.flatMap((dialect) => [...dialect[section].keys()]))) {
      const [extension, name] = key.includes("#") ? splitKey(key) : ["", key];
      const { base, library, signature } = nameParts(section, extension, name);
      const id = [section, extension, base].join();
      const feature = features.get(id) ?? { section, name: base, library, forms: [] };
      features.set(id, feature);
      feature.forms.push({
        signature: signature === undefined ? "" : `(${signature.replaceAll("_", ", ")})`,
        entries: dialects.map((dialect) => findEntry(dialect, section, key)),
        isNarrower: narrower.map((keys) => keys.has([section, extension, name].join())),
      });
    }
  }
  // Relations decide most cuts, so they come first. In a section, what needs no extension does.
  const order = ({ section, library }: Feature): number =>
    2 * (section === "relations" ? -1 : SECTIONS.indexOf(section)) + Number(library !== "");
  return [...features.values()].sort((a, b) => order(a) - order(b) || a.name.localeCompare(b.name));
}

/** An entry's restrictions, a line each. */
export const restrictionsOf = ({ choices, limits, requires }: Entry): string[] => [
  ...Object.entries(choices).flatMap(([list, values]) => (values.length > 0 ? [`${list}: ${values.join(", ")}`] : [])),
  ...Object.entries(limits).flatMap(([name, limit]) => (limit > 0 ? [`${name}: ${limit}`] : [])),
  ...requires.map((rule) => `requires ${rule}`),
];
