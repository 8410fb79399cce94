import type { ComponentChildren, VNode } from "preact";
import { useId, useRef } from "preact/hooks";
import { grouped } from "../../lib/base/display.js";
import { Icon } from "./icon.js";

export type Tone = "good" | "busy" | "warning" | "danger" | "neutral";

export const Badge = ({ tone, children }: { readonly tone: Tone; readonly children: ComponentChildren }): VNode => (
  <span class={`badge ${tone}`}>{children}</span>
);

interface PageHeadProps {
  readonly title: ComponentChildren;
  readonly lead: ComponentChildren;
  /** Where the page was opened from. */
  readonly back?: { readonly href: string; readonly label: string };
  readonly children?: ComponentChildren;
}

export const PageHead = ({ title, lead, back, children }: PageHeadProps): VNode => (
  <header class="page-head">
    <div>
      {back && (
        <a class="back" href={back.href}>
          <Icon name="back" />
          {back.label}
        </a>
      )}
      <h1>{title}</h1>
      <p>{lead}</p>
    </div>
    <div class="actions">{children}</div>
  </header>
);

interface SearchProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
}

export const Search = ({ label, value, onChange }: SearchProps): VNode => (
  <label class="search">
    <Icon name="search" />
    <input
      type="search"
      aria-label={label}
      aria-keyshortcuts="/"
      placeholder={label}
      spellcheck={false}
      value={value}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
    />
    <kbd>/</kbd>
  </label>
);

/** Whether the texts hold every word of a search, in any case. */
export function matches(search: string, ...texts: readonly string[]): boolean {
  const all = texts.join("\n").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}

interface PagerProps {
  readonly noun: string;
  /** The first item shown, from 0. */
  readonly start: number;
  readonly size: number;
  readonly total: number;
  readonly onChange: (start: number) => void;
}

export function Pager({ noun, start, size, total, onChange }: PagerProps): VNode {
  const last = Math.max(0, Math.floor((total - 1) / size) * size);
  // A button that became `disabled` would lose the keyboard's focus.
  const step = (label: string, to: number, content: VNode | string): VNode => (
    <button type="button" class="quiet" aria-label={label} aria-disabled={to === start} onClick={() => onChange(to)}>
      {content}
    </button>
  );
  return (
    <nav class="pager" aria-label={`Pages of ${noun}`}>
      <span aria-live="polite">
        {grouped(Math.min(start + 1, total))}–{grouped(Math.min(start + size, total))} of {grouped(total)}
      </span>
      {step("First page", 0, "First")}
      {step("Previous page", Math.max(0, start - size), <Icon name="back" />)}
      {step("Next page", Math.min(last, start + size), <Icon name="next" />)}
      {step("Last page", last, "Last")}
    </nav>
  );
}

interface TabsProps<Name extends string> {
  readonly label: string;
  readonly names: readonly Name[];
  readonly chosen: Name;
  readonly onChange: (name: Name) => void;
  /** Stands beside the tabs. */
  readonly aside?: ComponentChildren;
  readonly children: ComponentChildren;
}

export function Tabs<Name extends string>({ label, names, chosen, onChange, aside, children }: TabsProps<Name>): VNode {
  const id = useId();
  const move = ({ key, currentTarget }: KeyboardEvent): void => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (by === undefined) return;
    const index = (names.indexOf(chosen) + by + names.length) % names.length;
    onChange(names[index] as Name);
    ((currentTarget as HTMLElement).children[index] as HTMLElement).focus();
  };
  return (
    <>
      <div class="panel-head">
        <div class="tabs" role="tablist" aria-label={label} onKeyDown={move}>
          {names.map((name) => (
            <button
              key={name}
              type="button"
              role="tab"
              aria-selected={name === chosen}
              aria-controls={id}
              tabIndex={name === chosen ? 0 : -1}
              onClick={() => onChange(name)}
            >
              {name}
            </button>
          ))}
        </div>
        {aside}
      </div>
      <div class="tab-panel" id={id} role="tabpanel" aria-label={chosen}>
        {children}
      </div>
    </>
  );
}

interface FileButtonProps {
  readonly label: string;
  readonly onFile: (file: File) => void;
}

export function FileButton({ label, onFile }: FileButtonProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  const take = ({ currentTarget }: { currentTarget: HTMLInputElement }): void => {
    const file = currentTarget.files?.[0];
    if (file) onFile(file);
    // So that choosing the same file again, after an edit, is a change too.
    currentTarget.value = "";
  };
  return (
    <>
      <button type="button" onClick={() => input.current?.click()}>
        <Icon name="file" />
        {label}
      </button>
      <input ref={input} type="file" hidden onChange={take} />
    </>
  );
}

/** A box whose content may be larger than it. The keyboard can scroll it only if it takes the focus. */
export const Scroller = ({
  label,
  children,
}: {
  readonly label: string;
  readonly children: ComponentChildren;
}): VNode => (
  // biome-ignore lint/a11y/noNoninteractiveTabindex: see above
  <section class="scroller" aria-label={label} tabIndex={0}>
    {children}
  </section>
);

export const Facts = ({ facts }: { readonly facts: readonly (readonly [string, ComponentChildren])[] }): VNode => (
  <dl class="facts">
    {facts.map(([name, value]) => (
      <div key={name}>
        <dt>{name}</dt>
        <dd>{value || "–"}</dd>
      </div>
    ))}
  </dl>
);
