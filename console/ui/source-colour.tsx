// A source has one colour on every screen.
import { type Context, createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import { printable } from "../../lib/base/display.js";

/** As many as the style sheet has. */
const COLOURS = 8;

export const SourceIds: Context<readonly string[]> = createContext<readonly string[]>([]);

/** Gives the class that sets `--hue` for a source. */
export function useSourceColours(): (sourceId: string) => string {
  const ids = useContext(SourceIds);
  return (sourceId) => (ids.includes(sourceId) ? `hue-${ids.indexOf(sourceId) % COLOURS}` : "hue-neutral");
}

export function SourceTag({ id }: { readonly id: string }): VNode {
  return <span class={`source-tag ${useSourceColours()(id)}`}>{printable(id)}</span>;
}
