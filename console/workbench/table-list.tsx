// The tables and their columns, beside the editor.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { grouped, printable } from "../../lib/base/display.js";
import type { Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import type { Api } from "../api.js";
import { dotted, keyOf, useDescription, useTables } from "../sources/tables.js";
import { matches, Scroller, Search } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { SourceTag } from "../ui/source-colour.js";
import { sentence, WhenLoaded } from "../ui/states.js";

const MAX_TABLES = 100;

interface TableProps {
  readonly api: Api;
  readonly table: Table;
}

function Columns({ api, table }: TableProps): VNode {
  return (
    <WhenLoaded loaded={useDescription(api, table)} what="the columns">
      {({ found }) =>
        found && !found.problem ? (
          <dl>
            {found.columns.map(({ name, type, exactType, nativeType }, i) => (
              <div key={i}>
                <dt>{printable(name)}</dt>
                <dd>{printable(exactType || type || nativeType)}</dd>
              </div>
            ))}
          </dl>
        ) : (
          <p>{sentence(found?.problem ?? "it is gone, or its source is down")}</p>
        )
      }
    </WhenLoaded>
  );
}

function Entry({ api, table }: TableProps): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      <button type="button" class="expander" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name="next" />
        <span class="mono">{printable(dotted(table))}</span>
        <SourceTag id={table.sourceId} />
      </button>
      {isOpen && <Columns api={api} table={table} />}
    </li>
  );
}

export function TableList({ api, version }: { readonly api: Api; readonly version: string }): VNode {
  const tables = useTables(api, version);
  const [search, setSearch] = useState("");
  return (
    <aside class="panel table-list" aria-label="Tables to query">
      <div class="panel-head">
        <h2>Tables</h2>
        <Search label="Search tables" value={search} onChange={setSearch} />
      </div>
      <Scroller label="Tables and columns">
        <WhenLoaded loaded={tables} what="the tables">
          {(all) => {
            const found = all.filter((table) => matches(search, `${table.sourceId}.${dotted(table)}`));
            return (
              <ul>
                {found.slice(0, MAX_TABLES).map((table) => (
                  <Entry key={keyOf(table)} api={api} table={table} />
                ))}
                {found.length === 0 && <li class="soft">No tables</li>}
                {found.length > MAX_TABLES && <li class="soft">and {grouped(found.length - MAX_TABLES)} more</li>}
              </ul>
            );
          }}
        </WhenLoaded>
      </Scroller>
    </aside>
  );
}
