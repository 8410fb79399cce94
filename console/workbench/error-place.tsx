// Finds an error's place in the text that was sent, and shows that line.
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import type { VNode } from "preact";
import { printable } from "../../lib/base/display.js";
import type { FerryError } from "../../lib/base/error.js";
import { isPlanText } from "../../lib/client/encode-plan.js";
import { textBefore } from "../../lib/frontend/sql/error.js";

/** From `start` up to `end`, as indexes into the text. */
export interface Place {
  readonly start: number;
  readonly end: number;
}

/** Parsing a longer plan would hold up the page. */
const MAX_SEARCHED_LENGTH = 4 * 2 ** 20;

const camelCase = (name: string): string => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

/** The start of the deepest part of a path, such as `relations[0].root.input`, that the JSON has. */
function offsetOfPath(json: string, path: string): number | undefined {
  let node: Node | undefined;
  try {
    node = parseTree(json, [], { allowTrailingComma: true });
  } catch {
    // It is nested too deeply for the parser.
    return undefined;
  }
  let offset: number | undefined;
  for (const [, index, name] of path.matchAll(/\[(\d+)\]|([^.[]+)/g)) {
    const keys = name === undefined ? [Number(index)] : [name, camelCase(name)];
    const parent: Node | undefined = node;
    node = keys.map((key) => parent && findNodeAtLocation(parent, [key])).find(Boolean);
    if (node === undefined) break;
    offset = (node.parent?.type === "property" ? node.parent : node).offset;
  }
  return offset;
}

function offsetInJson({ problem, path }: FerryError, json: string): number | undefined {
  const [, line, column] = /\bline (\d+), column (\d+)$/.exec(problem)?.map(Number) ?? [];
  if (line !== undefined && column !== undefined)
    return json.split("\n", line - 1).reduce((offset, { length }) => offset + length + 1, column - 1);
  return json.length <= MAX_SEARCHED_LENGTH ? offsetOfPath(json, path) : undefined;
}

export function placeOfError(error: FerryError, text: string): Place | undefined {
  const start = isPlanText(text) ? offsetInJson(error, text) : textBefore(error, text)?.length;
  if (start === undefined) return undefined;
  const [word = ""] = /^(?:"[^"\n]*"|'[^'\n]*'|[\p{L}\p{N}_$.]+|\S)/u.exec(text.slice(start, start + 200)) ?? [];
  return { start, end: start + word.length };
}

const CONTEXT_LENGTH = 60;

export function Excerpt({ text, place: { start, end } }: { readonly text: string; readonly place: Place }): VNode {
  const lines = text.slice(0, start).split("\n");
  const before = lines.at(-1)?.trimStart() ?? "";
  const [after = ""] = text.slice(end, end + CONTEXT_LENGTH).split(/\r?\n/);
  return (
    <pre class="excerpt">
      <span>{lines.length}</span>
      <code>
        {printable(before.length > CONTEXT_LENGTH ? `…${before.slice(-CONTEXT_LENGTH)}` : before)}
        <mark>{printable(text.slice(start, end)) || " "}</mark>
        {printable(after)}
      </code>
    </pre>
  );
}
