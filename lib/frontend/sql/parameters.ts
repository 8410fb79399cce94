import type { Expr } from "../../plan/expr.js";
import { formatType, parseType } from "../../plan/type-text.js";
import { type Type, withNullable } from "../../plan/types.js";
import { convert, losslessly } from "../binder/coercion.js";
import { parseConstant, unconstrained } from "../binder/constants.js";
import { listType } from "../binder/lists.js";
import { mistake } from "../binder/mistakes.js";
import { isOid } from "../binder/object-ids.js";
import type { Operand } from "../binder/operand.js";
import { withVariant } from "../binder/text-traits.js";
import { sqlType } from "../binder/type-names.js";
import { INTERVAL, isInterval, isLoose, loose, numeric, TEXT } from "../binder/types.js";
import { isUnbounded } from "../binder/unbounded.js";
import { type Scalar, scalarText } from "../binder/values.js";
import { MAX_PARAMETERS, NUMERIC_PARAMETER_DIGITS } from "./limits.js";

const NUMERIC_PARAMETER = loose(numeric(NUMERIC_PARAMETER_DIGITS.whole, NUMERIC_PARAMETER_DIGITS.scale));

/** The type inferred for a parameter that is used where a value of `type` is expected. */
function inferred(type: Type): Type {
  if (type.kind === "decimal" || isUnbounded(type)) return NUMERIC_PARAMETER;
  if (type.kind === "list") {
    const element = inferred(type.element);
    return listType(withNullable(element.kind === "fixed_char" ? withVariant(TEXT, { kind: "char" }) : element, true));
  }
  return isInterval(type) ? INTERVAL : unconstrained(type);
}

/** A type by PostgreSQL's internal name, such as `int4` or `text[]`. */
export function declaredType(name: string): Type {
  if (name.endsWith("[]")) return listType(withNullable(declaredType(name.slice(0, -2)), true));
  return name === "bpchar" ? withVariant(TEXT, { kind: "char" }) : sqlType(name, []);
}

/**
 * The parameters `$1`, `$2` and so on. Each takes its type from its first use, as in PostgreSQL. No type depends on a
 * value, so a prepared statement has the same result types whatever it is run with.
 */
export class Parameters {
  readonly #types: (Type | undefined)[];
  #count: number;

  /** Without `values`, each is NULL. */
  constructor(
    private readonly values: readonly Scalar[] | undefined,
    private readonly declared: readonly (Type | undefined)[] = [],
  ) {
    this.#types = [...declared];
    this.#count = declared.length;
  }

  operand(number: number): Operand {
    if (number < 1 || number > Math.min(this.values?.length ?? MAX_PARAMETERS, MAX_PARAMETERS)) {
      throw mistake(`the parameter $${number} has no value`, "give one for each parameter, counting from $1");
    }
    this.#count = Math.max(this.#count, number);
    const text = this.values ? scalarText(this.values[number - 1] as Scalar) : null;
    const valueAs = (type: Type): Expr => {
      const parsed = parseConstant(text, type);
      const value = { ...parsed, type: withNullable(parsed.type, true) };
      const scalar = type.kind === "list" ? type.element : type;
      if (scalar.kind !== "decimal") return type.kind === "fixed_char" ? value : convert(value, type);
      // A client that declares a numeric gives no digits, so the value keeps its own, like a literal.
      if (isLoose(scalar) && type === this.declared[number - 1]) return value;
      const fitted = losslessly(value, type);
      if (fitted || !isLoose(scalar)) return fitted ?? convert(value, type);
      throw mistake(
        `the parameter $${number} has more than 18 digits before the point or 12 after it`,
        `state its type, as $${number}::numeric(38, 20)`,
      );
    };
    const known = this.#types[number - 1];
    if (known) return valueAs(this.declared[number - 1] ? known : inferred(known));
    return {
      kind: "untyped",
      text,
      isParameter: true,
      as: (wanted, stated) => {
        const type = stated && wanted.kind === "decimal" && !isLoose(wanted) ? wanted : inferred(wanted);
        this.#types[number - 1] ??= type;
        return valueAs(type);
      },
    };
  }

  /** Their types, once the query is bound. */
  finish(): Type[] {
    if (this.values && this.values.length > this.#count) {
      throw mistake(
        `the query has ${this.#count} parameters, and is given ${this.values.length}`,
        "give one value for each",
      );
    }
    return Array.from({ length: this.#count }, (_, i) => {
      const type = this.#types[i] ?? TEXT;
      const given = withNullable(type.kind === "fixed_char" ? TEXT : type, true);
      // Of all that only the binder knows, a client is told only what is an OID.
      return isOid(type.kind === "list" ? type.element : type) ? given : parseType(formatType(given));
    });
  }
}
