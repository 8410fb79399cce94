import { readArrow } from "../../dist/lib/arrow/values.js";
import { collectResult } from "../../dist/lib/client/index.js";
import { timed } from "./measure.js";

/** A side of a race that sends a request to one of Ferry's services. */
export const through = (client, request) =>
  timed(async () => {
    const { fragments } = await collectResult(client.execute(request));
    return () => readArrow(fragments[0].arrowIpc).rows;
  });

const NUMBER = /^-?\d+(?:\.(\d+))?(?:e[-+]?\d+)?$/i;

/** Engines give an average different types, so a fraction may differ by a millionth or by one in its last digit. */
function agree(a, b) {
  if (a === b) return true;
  const fractions = [a, b].map((cell) => NUMBER.exec(cell)).map((match) => match && (match[1]?.length ?? 0));
  if (fractions.includes(null)) return false;
  const lastDigit = Math.max(...fractions) === 0 ? 0 : 10 ** -Math.max(2, Math.min(...fractions));
  return Math.abs(a - b) <= Math.max(lastDigit, Math.max(...fractions) === 0 ? 0 : 1e-6 * Math.abs(b));
}

/** Rows that tie may come in any order. The cells that are no fractions tell most rows apart, and all cells the rest. */
function sorted(rows, isKey) {
  const keyed = rows
    .map((row) => row.map(String))
    .map((row) => [[...row.filter((_, i) => isKey[i]), ...row].join("\0"), row]);
  return keyed.sort(([a], [b]) => (a < b ? -1 : Number(a > b))).map(([, row]) => row);
}

/** A `check` for a race, which throws unless it is given these rows. */
export function expecting(what, rows, { mayBeEmpty = false } = {}) {
  if (rows.length === 0 && !mayBeEmpty) throw new Error(`${what} has no rows to compare`);
  const isKey = rows[0]?.map((_, i) => rows.every((row) => !NUMBER.exec(String(row[i]))?.[1]));
  const wanted = sorted(rows, isKey);
  return (given, side) => {
    const wrong = (how) => new Error(`${what}, ${side}: ${how}`);
    if (given.length !== wanted.length) throw wrong(`${given.length} rows for ${wanted.length}`);
    for (const [at, row] of sorted(given, isKey).entries()) {
      const isRight = row.length === wanted[at].length && row.every((cell, i) => agree(cell, wanted[at][i]));
      if (!isRight) throw wrong(`[${row}] for [${wanted[at]}]`);
    }
  };
}
