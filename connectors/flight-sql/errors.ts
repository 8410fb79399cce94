import { type Address, FerryError, type Peer } from "../../lib/connector/index.js";

/** The server is there, and does not run this plan. A plainer one may do. */
export class Refused extends FerryError {}

/** The server gave no error, and its answer is not one to the plan. */
export class Misanswered extends Refused {}

/** The server lacks the request altogether. */
export class Unimplemented extends Refused {}

/** The server does not accept the credentials. */
export class LoginRefused extends FerryError {}

/** gRPC's status codes. */
const STATUS = {
  canceled: 1,
  deadlineExceeded: 4,
  permissionDenied: 7,
  outOfRange: 11,
  unimplemented: 12,
  unavailable: 14,
  unauthenticated: 16,
};

const MAX_SAID = 300;

export const serverAt = ({ authority }: Address): string => `the Flight SQL server at ${authority}`;

/** The first line, without what gRPC and pyarrow add to it. */
function saidIn(details: string): string {
  const [line = ""] = details.trim().split(/\n|\.? Detail: |\.?\s*Resolution note:/);
  return line.length > MAX_SAID ? `${line.slice(0, MAX_SAID)}…` : line;
}

const unreachable: Peer["unreachable"] = (address, why) =>
  new FerryError({
    code: "unavailable",
    problem: `${serverAt(address)} does not answer (${why})`,
    remedy: `check that it runs there ${address.secure ? "with" : "without"} TLS, and call again`,
  });

function errorFromStatus(code: number, details: string, address: Address): FerryError {
  const said = saidIn(details);
  if (code === STATUS.unavailable || code === STATUS.canceled || said.startsWith("Received RST_STREAM"))
    return unreachable(address, said.replace(/^No connection established\. Last error: (Error: )?/, ""));
  if (code === STATUS.deadlineExceeded) {
    const problem = `${serverAt(address)} did not finish before the deadline`;
    return new FerryError({ code: "deadline_exceeded", problem, remedy: "allow more time, or ask for less" });
  }
  // Its own words are left out, since they may repeat the credentials.
  if (code === STATUS.unauthenticated || code === STATUS.permissionDenied) {
    return new LoginRefused({
      code: "failed_precondition",
      problem: `${serverAt(address)} ${code === STATUS.unauthenticated ? "refused the login" : "denies this login access"}`,
      remedy: "check FERRY_FLIGHT_SQL_TOKEN, or the URL's user and FERRY_FLIGHT_SQL_PASSWORD",
    });
  }
  return new (code === STATUS.unimplemented ? Unimplemented : Refused)({
    code: code === STATUS.outOfRange ? "out_of_range" : "failed_precondition",
    problem: `${serverAt(address)} refused a request (${said})`,
    remedy: "check the server and its tables, or run ferry probe for a profile of what it takes",
  });
}

/** What the server says goes through `censor` first. */
export const flightSqlPeer = (censor: (said: string) => string): Peer => ({
  errorFromStatus: ({ code, details }, address) => errorFromStatus(code, censor(details), address),
  unreachable,
});

export const misanswered = (problem: string): Misanswered =>
  new Misanswered({
    code: "failed_precondition",
    problem: `the server's answer does not fit the plan: ${problem}`,
    remedy: "run ferry probe for a profile of what the server can be trusted with",
  });
