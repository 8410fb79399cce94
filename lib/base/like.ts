const ANY_TEXT = Symbol("%");
const ANY_CHARACTER = Symbol("_");

/**
 * Matches names against a LIKE pattern, with `\` as its escape. An undefined pattern matches everything. A regular
 * expression would take exponential time on a pattern of many `%`.
 */
export function like(pattern: string | undefined): (name: string) => boolean {
  if (pattern === undefined) return () => true;
  const parts = (pattern.match(/%+|\\.|./gsu) ?? []).map((part) => {
    if (part.startsWith("%")) return ANY_TEXT;
    return part === "_" ? ANY_CHARACTER : part.replace(/^\\(?=.)/s, "");
  });
  return (name) => {
    const characters = [...name];
    // After a mismatch, only the last `%` need take one character more.
    let retry: { part: number; at: number } | undefined;
    let part = 0;
    let at = 0;
    while (at < characters.length) {
      if (parts[part] === ANY_TEXT) retry = { part: ++part, at };
      else if (parts[part] === ANY_CHARACTER || parts[part] === characters[at]) {
        part++;
        at++;
      } else if (retry) {
        part = retry.part;
        at = ++retry.at;
      } else return false;
    }
    return part === parts.length || (part === parts.length - 1 && parts[part] === ANY_TEXT);
  };
}
