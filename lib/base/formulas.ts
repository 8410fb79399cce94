// Which text a spreadsheet would run when it opens a CSV file.

/** Some spreadsheets trim a cell first, and East Asian ones take the full-width signs too. */
const START = /^[\s\p{Cc}]*(?:([=＝])|[-+@－＋＠])/u;

const RUNNABLE: readonly RegExp[] = [
  // A call. After a space it must look like one, since prose has brackets too.
  /\p{L}[\d._]*\(|\p{Lu}{2}[\d._]*\s+\(|\p{L}[\d._]*\s+\(\s*"/u,
  // A cell, a range of columns, a cell in R1C1 form, and something in another sheet or file.
  /(?<![\w$])\$?[a-z]{1,3}\$?\d+(?!\w)/i,
  /(?<![\w$])\$?[a-z]{1,3}:\$?[a-z]{1,3}(?!\w)/i,
  /\bR(?:\d+|\[-?\d+\])?C[\d[]/i,
  /[\p{L}\d'\]]![\p{L}\d$_']/u,
  // A link to another program.
  /\|/,
];

export function isFormula(text: string): boolean {
  const start = START.exec(text);
  return start !== null && (start[1] !== undefined || RUNNABLE.some((pattern) => pattern.test(text)));
}
