// What PostgreSQL's errors mean for a call. They are told by SQLSTATE, which unlike the message is the same in every
// language. `unavailable` sends a negotiator to another replica, so it is only for what a later try may not meet.
import type pg from "pg";
import type { ErrorCode } from "../../lib/connector/index.js";

export type Meaning = readonly [code: ErrorCode, happened: string, remedy: string];

const unavailable = (happened: string, remedy: string): Meaning => ["unavailable", happened, remedy];
const exhausted = (happened: string, remedy: string): Meaning => ["resource_exhausted", happened, remedy];
const refused = (happened: string, remedy: string): Meaning => ["failed_precondition", happened, remedy];

const WHEN_UP = "try again once the server is up";
const SEE_LOG = "see the server's log";

export const UNLOGGED_ON_STANDBY: Meaning = refused(
  "is a standby, which has no rows of an unlogged table",
  "read the table at the primary, or make it logged with ALTER TABLE ... SET LOGGED",
);

/** Ferry's own SQL only reads, so all that is not listed comes from what the database's users have defined. */
const IN_A_DEFINITION = refused("failed in a view, a policy or a function", "correct it in the database");

const FOREIGN_SERVER = refused("cannot use the server of a foreign table", "check that server, and its user mapping");
const CHANGED = unavailable("has a table that changed during the call", "try again");

/** By the whole state, or else by its class. */
const MEANINGS: Readonly<Record<string, Meaning>> = {
  "08": unavailable("ended the connection", WHEN_UP),
  // A server that can send these is itself reachable.
  "08001": FOREIGN_SERVER,
  "08006": FOREIGN_SERVER,
  // Poolers report all their own failures so.
  "08P01": unavailable("or a pooler before it broke off the connection", "see their logs, and try again"),
  "0A": refused(
    "does not support what a table, a view or a function needs",
    "change it in the database, or read another",
  ),
  "23": refused("has a value that breaks a constraint, as of a domain", "correct the value or the view"),
  "25006": refused("has a view or a function that writes, and Ferry only reads", "read one that does not write"),
  "25P03": unavailable(
    "ended a transaction that was idle for too long",
    "read the rows sooner, or raise the role's idle_in_transaction_session_timeout",
  ),
  "25P04": exhausted(
    "ended a transaction that took too long",
    "raise the role's transaction_timeout, ask for less, or read the rows sooner",
  ),
  "28": unavailable(
    "refused the login",
    "check the user and password in --postgres, and that its sslmode and sslcert suit the server's pg_hba.conf",
  ),
  "3D": unavailable("has no such database", "check the database's name in --postgres"),
  "3F": CHANGED,
  "40": unavailable("aborted the query", "try again"),
  "40001": unavailable(
    "aborted the query for a conflict, as with a standby's recovery",
    "try again; on a standby, turn on hot_standby_feedback or raise max_standby_streaming_delay",
  ),
  "40P01": unavailable("aborted the query to end a deadlock", "try again"),
  "42501": refused("refused access", "grant the privilege to the executor's role"),
  "42703": CHANGED,
  "42P01": CHANGED,
  "53": exhausted("ran out of a resource", SEE_LOG),
  "53100": exhausted("has a full disk", "free space on the server, or run a smaller plan"),
  "53200": exhausted("ran out of memory", "run a smaller plan, or give the server more memory or locks"),
  "53300": unavailable("has no connection free", "try again, or lower --postgres-connections"),
  "53400": exhausted("reached a limit", "run a smaller plan, or raise the setting on the server"),
  "54": exhausted("reached a limit", "run a smaller plan"),
  "55": refused("has an object that is not ready to be read", "refresh or set it up in the database"),
  "55006": unavailable("has an object that another session is using", "try again"),
  "55P03": unavailable("gave up waiting for a lock", "try again, or raise the role's lock_timeout"),
  "57": unavailable("ended the connection", WHEN_UP),
  "57014": exhausted(
    "stopped the query",
    "unless an administrator cancelled it, raise the role's statement_timeout, or ask for less",
  ),
  "57P01": unavailable("is shutting down, or an administrator ended the connection", WHEN_UP),
  "57P02": unavailable("is restarting after a crash", WHEN_UP),
  "57P03": unavailable("takes no connections yet, or no more", WHEN_UP),
  "57P04": unavailable("has dropped the database", "check the database's name in --postgres"),
  "57P05": unavailable("ended a connection that was idle", "try again"),
  "58": refused("cannot read or write one of its own files", "check the server's disks and installed extensions"),
  "72": unavailable("no longer has the call's snapshot", "read the rows sooner, or raise old_snapshot_threshold"),
  F0: refused("has an error in its configuration", SEE_LOG),
  HV: refused("cannot read a foreign table", "check its options, its server and its user mapping"),
  XX: refused("failed inside its own code or an extension's", SEE_LOG),
  XX001: refused("has damaged data", "restore the table from a backup"),
  XX002: refused("has a damaged index", "rebuild it with REINDEX"),
};

/** Undefined if the fault is in the SQL that Ferry wrote. */
export function meaningOf({ code = "", position, where, routine }: pg.DatabaseError): Meaning | undefined {
  // It has no state of its own, but only this step of the planner raises it.
  if (code === "0A000" && routine === "get_relation_info") return UNLOGGED_ON_STANDBY;
  const known = MEANINGS[code] ?? MEANINGS[code.slice(0, 2)];
  // `where` names the function that failed, and `position` is a place in the statement as it was sent.
  if (known === CHANGED) return where === undefined || position !== undefined ? CHANGED : IN_A_DEFINITION;
  if (position !== undefined && /^(0A|42(?!501))/.test(code)) return undefined;
  return known ?? IN_A_DEFINITION;
}
