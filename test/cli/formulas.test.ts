import { expect, test } from "vitest";
import { isFormula } from "../../lib/base/formulas.js";
import { ferry } from "../support/processes.js";

test.each([
  ...["=SUM(A1)", "=1+1", "=", "\t=1", "\r\n =1", "＝1"],
  ...["+SUM(1,2)", "@SUM(1)", "-log10(5)", "+SUM (1)", '+hyperlink ("x")', "+СУММ(1)", "-2+3*now()"],
  ...["+A1", "-a1*2", "+$AB$12", "@A:A", "+R1C1", "+R[1]C[1]", "+Sheet!total", "+'a b'!total"],
  ...["-2+3+cmd|' /C calc'!A0", "@a|b"],
])("a spreadsheet would run %j", (text) => {
  expect(isFormula(text)).toBe(true);
});

test.each([
  ...["-5", "-1.5e10", "-1E+5", "+47 555 0100", "+1 (555) 010-0100", "+01:00", "-Infinity", "-P1DT2H3M"],
  ...["@name", "@user123", "@name (admin)", "- buy milk", "-", "- well!", "SUM(A1)", "a=b", "a|b", ""],
])("%j is plain text", (text) => {
  expect(isFormula(text)).toBe(false);
});

test("CSV has an apostrophe before formulas, in names too, and says how many, unless --verbatim", async () => {
  const query = `SELECT t AS "=x", -5 AS n FROM (VALUES ('=SUM(A1)'), ('+f(1,2)'), ('@name')) v (t)`;
  const [guarded, verbatim] = await Promise.all(
    [[], ["--verbatim"]].map((flags) => ferry(["sql", query, "--format", "csv", ...flags])),
  );
  expect(guarded.stdout).toBe(`'=x,n\n'=SUM(A1),-5\n"'+f(1,2)",-5\n@name,-5\n`);
  expect(guarded.stderr).toMatch(/^note: put an apostrophe before 3 cells .*--verbatim/);
  expect(verbatim).toMatchObject({ stdout: `=x,n\n=SUM(A1),-5\n"+f(1,2)",-5\n@name,-5\n`, stderr: "" });
});
