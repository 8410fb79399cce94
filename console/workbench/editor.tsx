// A text area over a coloured copy of its text. The browser's own control keeps undo, input methods and screen readers.
import type { Ref, VNode } from "preact";
import type { Place } from "./error-place.js";

const KEYWORDS =
  `all and as asc between by case cast create cross delete desc distinct drop else end except exists false
  filter from full group having ilike in inner insert intersect into is join lateral left like limit not null offset on or
  order outer over partition recursive returning right select set table then true union update using values when where
  window with`.split(/\s+/);

const TOKEN = new RegExp(
  [
    String.raw`(?<comment>--.*|/\*[^]*?(?:\*/|$))`,
    `(?<text>'[^']*'?)`,
    `"[^"]*"?`,
    String.raw`(?<number>\d[\d.]*)`,
    String.raw`(?<keyword>${KEYWORDS.join("|")})(?![\p{L}\p{N}_])`,
    String.raw`[\p{L}\p{N}_]+|[^]`,
  ].join("|"),
  "giu",
);

/** A longer text is left plain, since each key would redraw all of it. */
const MAX_COLOURED_LENGTH = 20_000;

function coloured(text: string): (VNode | string)[] {
  if (text.length > MAX_COLOURED_LENGTH) return [text];
  return [...text.matchAll(TOKEN)].map(({ 0: token, groups = {}, index }) => {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    return kind === undefined ? (
      token
    ) : (
      <span key={index} class={`token-${kind}`}>
        {token}
      </span>
    );
  });
}

interface EditorProps {
  readonly text: string;
  readonly mistake: Place | undefined;
  readonly onChange: (text: string) => void;
  readonly area: Ref<HTMLTextAreaElement>;
}

export const Editor = ({ text, mistake, onChange, area }: EditorProps): VNode => (
  <div class="editor">
    <div>
      {mistake && (
        <pre class="underline" aria-hidden="true">
          {text.slice(0, mistake.start)}
          <mark>{text.slice(mistake.start, mistake.end) || " "}</mark>
          {text.slice(mistake.end)}
        </pre>
      )}
      {/* A last line feed takes no room unless something follows it. */}
      <pre aria-hidden="true">{coloured(text)} </pre>
      <textarea
        ref={area}
        aria-label="Query"
        aria-invalid={mistake !== undefined}
        placeholder="Type SQL, paste a plan's JSON, or drop a plan file"
        spellcheck={false}
        autocapitalize="off"
        autocomplete="off"
        value={text}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
      />
    </div>
  </div>
);
