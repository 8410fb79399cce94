import pg from "pg";
import { bug, FerryError, RAISED_ERROR_PREFIX, RaisedError } from "../../lib/connector/index.js";
import { MISFIT_PREFIX } from "./columns.js";
import { meaningOf } from "./sqlstates.js";

/** What an error message may reveal about the server. */
export interface ServerDetails {
  /** Such as `PostgreSQL at db:5432`. */
  readonly label: string;
  /** Removes the password from a text. */
  readonly scrub: (text: string) => string;
}

const RAISED = new RegExp(`${RAISED_ERROR_PREFIX}(\\d+)`);
const MISFIT = new RegExp(`${MISFIT_PREFIX}(.*);`, "s");

export const stateOf = (error: unknown): string | undefined =>
  error instanceof pg.DatabaseError ? error.code : undefined;

/** Whether the connection was lost, as opposed to one statement failing. */
export const isDisconnection = (error: unknown): boolean =>
  !(error instanceof FerryError) && /^(08|57P|25P03)/.test(stateOf(error) ?? "08");

export const lacksTls = (error: unknown): boolean => /does not support SSL/.test((error as Error).message);

/** What to set, for a failure to agree on TLS. */
function tlsRemedy(error: unknown): string | undefined {
  const { code = "", message } = error as NodeJS.ErrnoException;
  if (lacksTls(error)) return "turn ssl on at the server, or set sslmode=prefer to do without it";
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") return "use a host that it names, or set sslmode=verify-ca";
  if (code.startsWith("ERR_SSL_"))
    return "check sslcert and sslkey against the server's ssl_ca_file, and its TLS versions";
  if (/CERT|CRL|^UNABLE_TO|^INVALID_(CA|PURPOSE)/.test(code))
    return "set sslrootcert to the authority of a valid certificate, or leave it out and set sslmode=require";
  return /before secure TLS/.test(message) ? "check the server's TLS settings, and sslmode" : undefined;
}

/** Whether a connection that failed might succeed with TLS turned on, or off. */
export const mayDependOnTls = (error: unknown): boolean =>
  stateOf(error)?.startsWith("28") ?? tlsRemedy(error) !== undefined;

/**
 * Converts a driver error to a Ferry error. The original is not kept as its cause, so that its contents cannot be
 * logged.
 */
export function explain(error: unknown, { label, scrub }: ServerDetails): Error {
  if (error instanceof FerryError || error instanceof RaisedError) return error;
  const { message, code: systemCode } = error as NodeJS.ErrnoException;
  const text = scrub(message || systemCode || "no reason was given").slice(0, 300);
  const state = stateOf(error);
  if (state === undefined) {
    return new FerryError({
      code: "unavailable",
      problem: `the connection to ${label} failed: ${text}`,
      remedy: tlsRemedy(error) ?? "check that the server is up and that --postgres is right, then try again",
    });
  }
  const [raised, misfit] = state === "22P02" ? [RAISED.exec(message), MISFIT.exec(message)] : [];
  if (raised) return new RaisedError(Number(raised[1]));
  if (misfit) {
    return new FerryError({
      code: "failed_precondition",
      problem: misfit[1] ?? "",
      remedy: "read it through a view that flattens it",
    });
  }
  if (/^2[12]/.test(state)) {
    return new FerryError({
      code: "out_of_range",
      problem: text,
      remedy: "correct the value, or guard against it in the plan",
    });
  }
  const meaning = meaningOf(error as pg.DatabaseError);
  if (meaning === undefined) return bug(`PostgreSQL failed with a ${state} error: ${text}`);
  const [code, happened, remedy] = meaning;
  return new FerryError({ code, problem: `${label} ${happened}: ${text}`, remedy });
}
