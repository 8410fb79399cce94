import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { printable } from "../../lib/base/display.js";
import type { Entry } from "../../lib/capabilities/dialect.js";
import { matches, Pager, Scroller } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { SourceTag } from "../ui/source-colour.js";
import { Empty } from "../ui/states.js";
import { type Feature, featuresOf, restrictionsOf } from "./features.js";
import type { NamedSide } from "./sides.js";

const PAGE_FEATURES = 100;

const Yes = (): VNode => (
  <span class="support yes">
    <Icon name="check" />
    Yes
  </span>
);

const No = (): VNode => <span class="support no">No</span>;

function Support({ feature: { forms }, side }: { readonly feature: Feature; readonly side: number }): VNode {
  const count = forms.filter(({ entries }) => entries[side]).length;
  if (count === 0) return <No />;
  if (count < forms.length) return <span class="support partly">{`${count} of ${forms.length}`}</span>;
  return forms.some(({ isNarrower }) => isNarrower[side]) ? <span class="support partly">In part</span> : <Yes />;
}

function Restrictions({ entry }: { readonly entry: Entry | undefined }): VNode {
  if (entry === undefined) return <No />;
  return (
    <>
      <Yes />
      {restrictionsOf(entry).map((line) => (
        <small key={line}>{printable(line)}</small>
      ))}
    </>
  );
}

function FeatureRows({ feature, sides }: { readonly feature: Feature; readonly sides: readonly NamedSide[] }): VNode {
  const [isOpen, setOpen] = useState(false);
  const { name, library, section, forms } = feature;
  return (
    <>
      <tr>
        <th scope="row">
          <button type="button" class="expander" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            <Icon name="next" />
            <span class="mono">{printable(name)}</span>
          </button>
        </th>
        <td class="soft minor">
          {printable(
            [section.replace("_", " ").slice(0, -1), library.replace(/^.*[:/](functions_)?/, "")]
              .filter(Boolean)
              .join(" · "),
          )}
        </td>
        {sides.map((_, side) => (
          <td key={side}>
            <Support feature={feature} side={side} />
          </td>
        ))}
      </tr>
      {isOpen &&
        forms.map(({ signature, entries }) => (
          <tr key={signature} class="form">
            <th scope="row" class="mono">
              {printable(name + signature)}
            </th>
            <td class="minor" />
            {entries.map((entry, side) => (
              <td key={side}>
                <Restrictions entry={entry} />
              </td>
            ))}
          </tr>
        ))}
    </>
  );
}

export function Matrix({ sides, search }: { readonly sides: readonly NamedSide[]; readonly search: string }): VNode {
  const features = useMemo(() => featuresOf(sides.map(({ dialect }) => dialect)), [sides]);
  const [page, setPage] = useState({ search, start: 0 });
  const start = page.search === search ? page.start : 0;
  const found = features.filter(({ name, library, section }) =>
    matches(search, name, library.replace(/^.*:/, ""), section),
  );
  if (found.length === 0) return <Empty icon="search" title="No side has anything of that name" />;
  return (
    <>
      <Scroller key={start} label="What each side runs">
        <table class="list matrix">
          <thead>
            <tr>
              <th scope="col">Name</th>
              <th scope="col" class="minor">
                Kind
              </th>
              {sides.map(({ name, note }, i) => (
                <th key={i} scope="col">
                  <SourceTag id={name} />
                  <small>{printable(note)}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {found.slice(start, start + PAGE_FEATURES).map((feature) => (
              <FeatureRows
                key={[feature.section, feature.library, feature.name].join()}
                feature={feature}
                sides={sides}
              />
            ))}
          </tbody>
        </table>
      </Scroller>
      <footer>
        <span>Open a row for its signatures, options and bounds.</span>
        <Pager
          noun="names"
          start={start}
          size={PAGE_FEATURES}
          total={found.length}
          onChange={(to) => setPage({ search, start: to })}
        />
      </footer>
    </>
  );
}
