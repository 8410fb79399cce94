import { createHash, createPublicKey, type JsonWebKey } from "node:crypto";
import { dirname, resolve } from "node:path";
import type { JSONWebKeySet } from "jose";
import { type ParseError, parse as parseJson } from "jsonc-parser";
import { FerryError, quoted } from "../../base/error.js";
import type { Grants } from "../../transport/caller.js";
import { tidy } from "../config/file.js";
import { locate } from "../config/paths.js";
import type { ReadText } from "../config/watched.js";
import { isLoopback } from "../net/exposure.js";
import type { WantedClaim } from "./claims.js";
import { type Item, YamlReader } from "./yaml-reader.js";

/** How a caller authenticates. A token is kept only as its digest. */
export type Proof =
  | { readonly kind: "token"; readonly digest: Buffer }
  | { readonly kind: "certificate"; readonly name: string }
  | { readonly kind: "claims"; readonly claims: readonly WantedClaim[] };

export interface KnownCaller {
  readonly name: string;
  readonly proof: Proof;
  readonly grants: Grants;
  readonly isOperator: boolean;
}

export interface JwtRules {
  readonly issuer: string;
  readonly audience: string;
  /** A URL, or the keys of a file. */
  readonly jwks: string | JSONWebKeySet;
}

export interface Policy {
  readonly jwt: JwtRules | undefined;
  readonly callers: readonly KnownCaller[];
}

export interface PolicyOptions {
  readonly read: ReadText;
  /** Whether the server asks for client certificates. */
  readonly checksClients: boolean;
}

const PROOFS = ["token", "token-file", "token-sha256", "certificate", "claims"] as const;

const MAX_CLAIM_DEPTH = 8;

export const digestOf = (token: string): Buffer => createHash("sha256").update(token).digest();

export const readPolicy = (file: string, options: PolicyOptions): Policy => new PolicyReader(file, options).policy();

class PolicyReader {
  readonly #yaml: YamlReader;
  readonly #folder: string;
  readonly #options: PolicyOptions;

  constructor(file: string, options: PolicyOptions) {
    this.#yaml = new YamlReader(file, options.read(file, "auth file"));
    this.#folder = dirname(resolve(file));
    this.#options = options;
  }

  policy(): Policy {
    const yaml = this.#yaml;
    const { jwt, callers } = yaml.fields(yaml.root, ["callers", "jwt"]);
    if (!callers) throw yaml.wrong(yaml.root, '"callers" is missing', 'list them, or write "callers: []" for none');
    const owners = new Map<string, string>();
    const known = yaml.list(callers).map((item) => {
      const caller = this.#caller(item, jwt !== undefined);
      const { proof } = caller;
      if (proof.kind === "claims") return caller;
      const id = `${proof.kind} ${proof.kind === "token" ? proof.digest.toString("hex") : proof.name}`;
      const owner = owners.get(id);
      if (owner) throw yaml.wrong(item, `${quoted(owner)} already has this ${proof.kind}`, "give each caller its own");
      owners.set(id, caller.name);
      return caller;
    });
    return { jwt: jwt && this.#jwt(jwt), callers: known };
  }

  #caller(item: Item, hasJwt: boolean): KnownCaller {
    const yaml = this.#yaml;
    const fields = yaml.fields(item, ["name", ...PROOFS, "read", "write", "operator"]);
    if (!fields.name) throw yaml.wrong(item, 'this caller has no "name"', "give it the name that the log should show");
    const name = yaml.text(fields.name);
    const [proof, second] = PROOFS.flatMap((key) => fields[key] ?? []);
    if (!proof || second) {
      const problem = `${quoted(name)} has ${proof ? "several ways" : "no way"} to show who it is`;
      throw yaml.wrong(second ?? item, problem, `give each entry one of ${PROOFS.join(", ")}`);
    }
    if (proof.key === "claims" && !hasJwt) {
      throw yaml.wrong(proof, '"claims" needs a "jwt" section', "add one with issuer, audience and jwks");
    }
    const grants = { read: this.#tables(fields.read), write: this.#tables(fields.write) };
    return { name, proof: this.#proof(proof), grants, isOperator: this.#isTrue(fields.operator) };
  }

  #isTrue(item: Item | undefined): boolean {
    if (item === undefined) return false;
    const text = this.#yaml.text(item);
    if (/^(true|false|yes|no)$/i.test(text)) return /^[ty]/i.test(text);
    throw this.#yaml.wrong(
      item,
      `"${item.key}" is neither true nor false`,
      `write "${item.key}: true", or leave it out`,
    );
  }

  #tables(list: Item | undefined): string[] {
    return this.#yaml.list(list).map((item) => {
      const name = this.#yaml.text(item);
      // "a, b" or "true" would be read as one table's name, and silently grant nothing.
      if (item === list && /,|^(true|false|yes|no)$/i.test(name)) {
        throw this.#yaml.wrong(
          item,
          `"${item.key}" is not a list of tables`,
          'write it as [sales, "eu.*"], ["*"] or []',
        );
      }
      return name;
    });
  }

  #proof(item: Item): Proof {
    const yaml = this.#yaml;
    if (item.key === "claims") return { kind: "claims", claims: this.#claims(item, []) };
    const text = yaml.text(item);
    if (item.key === "certificate") {
      if (this.#options.checksClients) return { kind: "certificate", name: text };
      throw yaml.wrong(item, "the server asks for no client certificate", "set --tls-client-ca, or give a token");
    }
    if (item.key === "token-sha256") {
      const digest = Buffer.from(text, "hex");
      if (/^[\da-f]{64}$/i.test(text) && !digest.equals(digestOf(""))) return { kind: "token", digest };
      throw yaml.wrong(item, '"token-sha256" is not the digest of a token', "give the 64 digits that sha256sum prints");
    }
    const token = item.key === "token" ? text : this.#named(item, "token file").trim();
    if (/^[!-~]+$/.test(token)) return { kind: "token", digest: digestOf(token) };
    const problem = `the token ${token ? "holds a space, a line break or a letter beyond ASCII" : "is empty"}`;
    throw yaml.wrong(item, problem, "make one with openssl rand -hex 32");
  }

  /** Nested keys are another way to write a dotted path. */
  #claims(item: Item, path: readonly string[]): WantedClaim[] {
    const yaml = this.#yaml;
    return yaml.entries(item).flatMap((claim): WantedClaim[] => {
      const inner = [...path, claim.key];
      // The depth limit stops a YAML alias that contains itself.
      const isNested = yaml.hasEntries(claim) && inner.length < MAX_CLAIM_DEPTH;
      return isNested ? this.#claims(claim, inner) : [[inner.join("."), yaml.text(claim)]];
    });
  }

  #jwt(item: Item): JwtRules {
    const yaml = this.#yaml;
    const { issuer, audience, jwks } = yaml.fields(item, ["issuer", "audience", "jwks"]);
    if (!issuer || !audience || !jwks) {
      const missing = issuer ? (audience ? "jwks" : "audience") : "issuer";
      throw yaml.wrong(item, `"jwt" has no "${missing}"`, "give issuer, audience and jwks");
    }
    const isUrl = yaml.text(jwks).includes("://");
    const keys = isUrl ? this.#keysUrl(jwks) : this.#keysFile(jwks);
    return { issuer: yaml.text(issuer), audience: yaml.text(audience), jwks: keys };
  }

  #keysUrl(item: Item): string {
    const text = this.#yaml.text(item);
    const url = URL.canParse(text) ? new URL(text) : undefined;
    const isLocal = url?.protocol === "http:" && (url.hostname === "localhost" || isLoopback(url.hostname));
    if ((url?.protocol === "https:" || isLocal) && !url.username && !url.password) return url.href;
    const remedy = "give an https:// URL without a password, or a file: whoever can alter the keys can pass for anyone";
    throw this.#yaml.wrong(item, '"jwks" is not a safe URL', remedy);
  }

  #keysFile(item: Item): JSONWebKeySet {
    const errors: ParseError[] = [];
    const keys: unknown = parseJson(tidy(this.#named(item, "JWKS file")), errors, { allowTrailingComma: true })?.keys;
    const isPublic = (key: Record<string, unknown> | null): boolean => typeof key?.kty === "string" && !key.d && !key.k;
    if (errors.length === 0 && Array.isArray(keys) && keys.every(isPublic) && keys.some(isUsable)) return { keys };
    const problem = `the JWKS file is not ${errors.length > 0 ? "valid JSON" : "a set of public keys"}`;
    throw this.#yaml.wrong(item, problem, 'give {"keys": [...]} as the issuer publishes it');
  }

  /** The text of the file that `item` names. Its path is not shown: it may be a token under the wrong key. */
  #named(item: Item, role: string): string {
    const file = locate(this.#yaml.text(item), this.#folder);
    try {
      return this.#options.read(file, role);
    } catch (error) {
      if (!(error instanceof FerryError)) throw error;
      const remedy = "give the path of a readable file, from the auth file's folder";
      throw this.#yaml.wrong(item, error.problem.replace(` ${quoted(file)}`, ""), remedy);
    }
  }
}

/** A set may also hold keys of kinds that this release does not know. */
function isUsable(key: JsonWebKey): boolean {
  try {
    createPublicKey({ key, format: "jwk" });
    return true;
  } catch {
    return false;
  }
}
