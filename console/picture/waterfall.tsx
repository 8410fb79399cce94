import type { VNode } from "preact";
import { printable, timed } from "../../lib/base/display.js";
import { Scroller } from "../ui/controls.js";
import { useSourceColours } from "../ui/source-colour.js";

export interface Step {
  readonly label: string;
  readonly depth: number;
  /** Who did it, if that is a source. */
  readonly sourceId: string | undefined;
  /** Milliseconds, on any one clock. */
  readonly start: number;
  readonly end: number;
  readonly facts: string;
  readonly hasFailed: boolean;
}

export function Waterfall({ steps }: { readonly steps: readonly Step[] }): VNode {
  const colourOf = useSourceColours();
  const origin = Math.min(...steps.map(({ start }) => start));
  const total = Math.max(...steps.map(({ end }) => end)) - origin || 1;
  const share = (milliseconds: number): string => `${(100 * milliseconds) / total}%`;
  return (
    <Scroller label="The waterfall">
      <table class="waterfall">
        <thead>
          <tr>
            <th scope="col">Step</th>
            <th scope="col" class="number">
              Time
            </th>
            <th scope="col" class="axis">
              <span>0</span>
              <span>{timed(total / 2)}</span>
              <span>{timed(total)}</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {steps.map(({ label, depth, sourceId, start, end, facts, hasFailed }, i) => (
            <tr key={i} class={hasFailed ? "hue-danger" : colourOf(sourceId ?? "")}>
              <th scope="row" style={{ "--depth": Math.min(depth, 8) }}>
                {printable(label)}
                {facts && <small>{printable(facts)}</small>}
              </th>
              <td class="number">{timed(Math.max(0, end - start))}</td>
              <td class="track">
                <span style={{ marginLeft: share(start - origin), width: share(Math.max(0, end - start)) }} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Scroller>
  );
}
