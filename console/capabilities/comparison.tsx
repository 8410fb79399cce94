// Two sides' differences, as `ferry capabilities --diff` gives them.
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { printable } from "../../lib/base/display.js";
import { differences } from "../../lib/capabilities/differences.js";
import { dialectGaps } from "../../lib/capabilities/gaps.js";
import { matches, Scroller } from "../ui/controls.js";
import { Empty } from "../ui/states.js";
import type { NamedSide } from "./sides.js";

interface DifferencesProps {
  readonly left: NamedSide;
  readonly right: NamedSide;
  readonly search: string;
}

function Differences({ left, right, search }: DifferencesProps): VNode {
  const all = useMemo(
    () =>
      differences([left, right], [dialectGaps(left.dialect, right.dialect), dialectGaps(right.dialect, left.dialect)]),
    [left, right],
  );
  const groups = all
    .map(([title, rows]) => [title, rows.filter(([what]) => matches(search, what, title))] as const)
    .filter(([, rows]) => rows.length > 0);
  if (all.length === 0) return <Empty icon="check" title="They do not differ" />;
  if (groups.length === 0) return <Empty icon="search" title="They differ in nothing of that name" />;
  return (
    <Scroller label="Differences">
      <table class="list differences">
        <thead>
          <tr>
            <th scope="col">Name</th>
            <th scope="col">Only {printable(left.name)}</th>
            <th scope="col">Only {printable(right.name)}</th>
          </tr>
        </thead>
        {groups.map(([title, rows]) => (
          <tbody key={title}>
            <tr class="group">
              <th scope="rowgroup" colSpan={3}>
                {title} <small>{rows.length}</small>
              </th>
            </tr>
            {rows.map(([what, ...cells]) => (
              <tr key={what}>
                <th scope="row">{printable(what)}</th>
                {cells.map((cell, i) => (
                  <td key={i}>{cell === "-" ? <span class="soft">–</span> : printable(cell)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        ))}
      </table>
    </Scroller>
  );
}

export function Comparison({
  sides,
  search,
}: {
  readonly sides: readonly NamedSide[];
  readonly search: string;
}): VNode {
  const [leftIndex, setLeft] = useState(0);
  const [rightIndex = sides.length - 1, setRight] = useState<number>();
  const left = sides[leftIndex];
  const right = sides[rightIndex];
  if (left === undefined || right === undefined || sides.length < 2) {
    return (
      <Empty icon="grid" title="There is only one side">
        <p>
          Add a dialect file to compare it with, such as one that <code>ferry capabilities</code> printed.
        </p>
      </Empty>
    );
  }
  const chooser = (label: string, index: number, choose: (index: number) => void): VNode => (
    <select aria-label={label} value={index} onChange={({ currentTarget }) => choose(currentTarget.selectedIndex)}>
      {sides.map(({ name }, i) => (
        <option key={i} value={i}>
          {printable(name)}
        </option>
      ))}
    </select>
  );
  return (
    <>
      <div class="chooser">
        Compare {chooser("First side", leftIndex, setLeft)} with {chooser("Second side", rightIndex, setRight)}
      </div>
      <Differences left={left} right={right} search={search} />
    </>
  );
}
