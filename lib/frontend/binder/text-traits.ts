// PostgreSQL has several types and collations where Substrait has `string`. While a query is bound, a type carries
// which one it is. The plan holds none of this.
import { isText, simpleType, type Type } from "../../plan/types.js";

export interface Enumeration {
  readonly kind: "enum";
  /** Empty if the source has no name for it. */
  readonly name: string;
  /** In the type's order. */
  readonly labels: readonly string[];
}

/** `varchar` and `char` stand for those without a length. `"char"` is the catalog's single letter. */
export type TextVariant = Enumeration | { readonly kind: "citext" | "varchar" | "char" | '"char"' };

/**
 * When two collations are combined, the earlier in this list wins. Under "C" only ASCII letters have a case. Text under
 * "numeric" shows numbers, so that its order by code point would mislead.
 */
const COLLATIONS = ["C.UTF-8", "C", "nondeterministic", "numeric"] as const;
export type Collation = (typeof COLLATIONS)[number];

type WithTraits = Type & { readonly variant?: TextVariant | undefined; readonly collation?: Collation | undefined };

export const variantOf = (type: WithTraits): TextVariant | undefined => type.variant;
export const withVariant = (type: Type, variant: TextVariant | undefined): WithTraits => ({ ...type, variant });

export const collationOf = (type: WithTraits): Collation | undefined => type.collation;
export const withCollation = (type: Type, collation: Collation): WithTraits => ({ ...type, collation });
export const isCollation = (name: string): name is Collation => COLLATIONS.some((known) => known === name);

export const VARCHAR: Type = withVariant(simpleType("string"), { kind: "varchar" });

export function enumOf(type: Type): Enumeration | undefined {
  const variant = variantOf(type);
  return variant?.kind === "enum" ? variant : undefined;
}

/** Text that text's functions and operators take. An enum must be cast first. */
export const isString = (type: Type): boolean => isText(type) && enumOf(type) === undefined;
export const isCitext = (type: Type): boolean => variantOf(type)?.kind === "citext";
export const isVarchar = (type: Type): boolean => type.kind === "varchar" || variantOf(type)?.kind === "varchar";
export const isChar = (type: Type): boolean => type.kind === "fixed_char" || variantOf(type)?.kind === "char";

/** Two sources that declare one enum have the same type. */
export const sameEnum = (a: Enumeration, b: Enumeration): boolean =>
  a.labels === b.labels ||
  ((a.name === b.name || a.name === "" || b.name === "") &&
    a.labels.length === b.labels.length &&
    a.labels.every((label, i) => label === b.labels[i]));

export const commonCollation = (types: readonly Type[]): Collation | undefined =>
  COLLATIONS.find((collation) => types.some((type) => collationOf(type) === collation));

export const holdsFigures = (type: Type): boolean => collationOf(type) === "numeric";

export const FIGURES = {
  cause: "text that shows numbers, with signs, units or words among them",
  remedy: "declare the column's type and its null-text under `tables` in the executor's --config file",
} as const;

/** Text keeps the collation of what it is made from. */
export function inheritCollation(type: Type, sources: readonly Type[]): Type {
  const collation = isText(type) ? commonCollation(sources) : undefined;
  return collation ? withCollation(type, collation) : type;
}
