// A page of rows, with each value as the command prints it.
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { counted, grouped, printable } from "../../lib/base/display.js";
import { textSpeller } from "../../lib/client/formats/value-text.js";
import { formatType } from "../../lib/plan/type-text.js";
import { isNumeric } from "../../lib/plan/types.js";
import { Pager, Scroller } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Empty } from "../ui/states.js";
import type { KeptFragment } from "./kept-rows.js";

const PAGE_ROWS = 100;
/** A wide result has fewer rows on a page. */
const PAGE_CELLS = 5000;
const CELL_LENGTH = 80;
const DIALOG_LENGTH = 100_000;

/** What would be invisible, or would move the text around it: controls, marks of direction, and spaces at either end. */
const HIDDEN = /([\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\u200b\ufeff]+|^ +|(?<! ) +$)/u;

const spelledOut = (hidden: string): string =>
  printable(hidden).replaceAll(" ", "·").replaceAll("\u200b", "\\u200b").replaceAll("\ufeff", "\\ufeff");

/** Marks are set apart by their style, so that no text can pass for NULL, for nothing or for a line feed. */
function marked(text: string | null): VNode | (VNode | string)[] {
  if (!text) return <i class="mark">{text === null ? "NULL" : "empty"}</i>;
  return text.split(HIDDEN).map((part, i) =>
    i % 2 === 0 ? (
      part
    ) : (
      <i key={i} class="mark">
        {spelledOut(part)}
      </i>
    ),
  );
}

interface LongValue {
  readonly title: string;
  readonly text: string;
}

function ValueDialog({ title, text, onClose }: LongValue & { readonly onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="panel" aria-label={title} onClose={onClose}>
      <div class="panel-head">
        <h2>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={() => dialog.current?.close()}>
          <Icon name="close" />
        </button>
      </div>
      <Scroller label="The value">
        <pre>{marked(text.slice(0, DIALOG_LENGTH))}</pre>
      </Scroller>
      {text.length > DIALOG_LENGTH && (
        <footer>These are its first {counted(DIALOG_LENGTH, "character")}. A download has all of it.</footer>
      )}
    </dialog>
  );
}

export function Rows({ kept, children }: { readonly kept: KeptFragment; readonly children: VNode | false }): VNode {
  const { fields, rows: total } = kept;
  const size = Math.max(1, Math.min(PAGE_ROWS, Math.floor(PAGE_CELLS / fields.length)));
  const [start, setStart] = useState(0);
  const [opened, setOpened] = useState<LongValue>();
  const shown = Math.min(size, total - start);
  // While rows arrive the screen is redrawn often, and the page stays the same.
  const table = useMemo(() => {
    const columns = fields.map(({ name, type }) => ({
      name: printable(name),
      type: printable(formatType(type)),
      spell: textSpeller(type),
      style: isNumeric(type) ? "number" : undefined,
    }));
    const cell = (text: string | null, title: string): VNode | (VNode | string)[] =>
      text === null || text.length <= CELL_LENGTH ? (
        marked(text)
      ) : (
        <>
          {marked(
            text
              .slice(0, CELL_LENGTH)
              .replace(/\p{Cs}$/u, "")
              .trimEnd(),
          )}
          <button
            type="button"
            class="more"
            aria-label={`Show all of ${title}`}
            onClick={() => setOpened({ title, text })}
          >
            …
          </button>
        </>
      );
    return (
      <table class="grid">
        <thead>
          <tr>
            <th scope="col" aria-label="Row" />
            {columns.map(({ name, type, style }, i) => (
              <th key={i} scope="col" class={style}>
                <span>{name}</span>
                <small>{type}</small>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {kept.page(start, shown).map((row, n) => (
            <tr key={n}>
              <th scope="row">{grouped(start + n + 1)}</th>
              {columns.map(({ name, spell, style }, i) => (
                <td key={i} class={style}>
                  {cell(row[i] == null ? null : spell(row[i]), `${name} in row ${grouped(start + n + 1)}`)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    );
  }, [kept, fields, start, shown]);
  return (
    <>
      <Scroller key={start} label="Rows">
        {table}
        {total === 0 && kept.isWhole && <Empty icon="table" title="No rows" />}
      </Scroller>
      <footer>
        {children || <span />}
        {total > 0 && <Pager noun="rows" start={start} size={size} total={total} onChange={setStart} />}
      </footer>
      {opened && <ValueDialog {...opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}
