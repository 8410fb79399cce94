import { timingSafeEqual } from "node:crypto";
import type { JWTPayload } from "jose";
import { FerryError, quoted } from "../../base/error.js";
import type { Caller } from "../../transport/caller.js";
import { type WatchOptions, watchFiles } from "../config/watched.js";
import type { Logger } from "../log.js";
import { hasClaim } from "./claims.js";
import { type Authenticate, unauthenticated } from "./credentials.js";
import { digestOf, type KnownCaller, type Policy, readPolicy } from "./file.js";
import type { VerifyJwt } from "./jwt.js";

export interface AuthFileOptions extends WatchOptions {
  readonly checksClients: boolean;
  /** Called with the callers each time that the file is read. */
  onCallers(callers: readonly KnownCaller[]): void;
}

/** Authenticates against an auth file, and reloads the file when it changes. */
export function watchAuthFile(file: string, options: AuthFileOptions): Authenticate {
  const { checksClients, logger, onCallers } = options;
  let current: Authenticate = watchFiles<Authenticate>(
    {
      what: "auth",
      load(read) {
        const policy = readPolicy(file, { read, checksClients });
        onCallers(policy.callers);
        return authenticator(policy, logger);
      },
      onChange(next) {
        current = next;
      },
    },
    options,
  );
  return (credentials) => current(credentials);
}

const JWT_SHAPE = /^[\w-]+\.[\w-]+\.[\w-]*$/;

/** A token takes precedence, so that a wrong token fails instead of falling back to a certificate with other grants. */
function authenticator({ callers, jwt }: Policy, logger: Logger): Authenticate {
  let verifier: Promise<VerifyJwt> | undefined;
  return async ({ token, certificateNames }) => {
    if (token === undefined) return byCertificate(callers, certificateNames);
    const digest = digestOf(token);
    const [known] = callers.filter(({ proof }) => proof.kind === "token" && timingSafeEqual(proof.digest, digest));
    if (known) return callerOf(known);
    if (!jwt || !JWT_SHAPE.test(token)) {
      throw unauthenticated("the server does not know this token", "send one that its auth file accepts");
    }
    verifier ??= import("./jwt.js").then(({ createVerifier }) => createVerifier(jwt, logger));
    return byClaims(callers, await (await verifier)(token), digest);
  };
}

const callerOf = ({ name, grants, isOperator }: KnownCaller): Caller => ({ name, grants: [grants], isOperator });

function byCertificate(callers: readonly KnownCaller[], names: readonly string[]): Caller {
  const known = callers.find(({ proof }) => proof.kind === "certificate" && names.includes(proof.name));
  if (known) return callerOf(known);
  const certificate =
    names[0] === undefined ? "" : `, and the server does not know its certificate ${quoted(names[0])}`;
  throw unauthenticated(`the call has no token${certificate}`, 'send the header "authorization: Bearer TOKEN"');
}

/** Someone in several groups has the grants of each. */
function byClaims(callers: readonly KnownCaller[], claims: JWTPayload, digest: Buffer): Caller {
  const matches = callers.filter(
    ({ proof }) => proof.kind === "claims" && proof.claims.every((wanted) => hasClaim(claims, wanted)),
  );
  if (matches[0] === undefined) {
    throw new FerryError({
      code: "permission_denied",
      problem: "the token is valid, but its claims match no caller",
      remedy: "have them added to the server's auth file",
    });
  }
  const all = (use: "read" | "write"): string[] => [...new Set(matches.flatMap(({ grants }) => grants[use]))];
  const subject = typeof claims.sub === "string" && claims.sub ? claims.sub : undefined;
  return {
    name: subject ?? matches[0].name,
    grants: [{ read: all("read"), write: all("write") }],
    isOperator: matches.some(({ isOperator }) => isOperator),
    // A subject may equal a name in the file, and tokens without one may be anyone's.
    identity: subject ? `subject ${subject}` : `token ${digest.toString("hex")}`,
  };
}
