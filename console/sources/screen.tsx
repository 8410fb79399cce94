import type { VNode } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import { grouped, printable, sized } from "../../lib/base/display.js";
import type { Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import type { GetStatusResponse } from "../../lib/gen/ferry/v1/operator_pb.js";
import type { Api } from "../api.js";
import { Badge, matches, PageHead, Pager, Scroller, Search } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { linkTo } from "../ui/route.js";
import { SourceTag } from "../ui/source-colour.js";
import { Empty, Failure, WhenLoaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { SourceCard } from "./source-card.js";
import { TableScreen } from "./table.js";
import { describeTables, dotted, keyOf, useTables } from "./tables.js";

const PAGE_TABLES = 50;

function TableRow({ table, isDown }: { readonly table: Table; readonly isDown: boolean }): VNode {
  const { sourceId, name, format, rows, bytes, columns, problem, undescribed, writable } = table;
  const known = (text: string | false): string => text || (undescribed ? "" : "–");
  return (
    <tr>
      <th scope="row">
        <a href={linkTo("sources", sourceId, ...name)}>{printable(dotted(table))}</a>
        {writable && <Badge tone="neutral">Writable</Badge>}
        {isDown ? <Badge tone="danger">Source down</Badge> : problem && <Badge tone="danger">Unreadable</Badge>}
        {problem && <small class="problem">{printable(problem)}</small>}
      </th>
      <td>
        <SourceTag id={sourceId} />
      </td>
      <td class="minor">{known(printable(format))}</td>
      <td class="number minor">{known(columns.length > 0 && grouped(columns.length))}</td>
      <td class="number minor">{known(rows !== undefined && grouped(rows))}</td>
      <td class="number minor">{known(bytes !== undefined && sized(Number(bytes)))}</td>
    </tr>
  );
}

interface TableListProps {
  readonly api: Api;
  readonly tables: readonly Table[];
  readonly search: string;
  readonly down: readonly string[];
}

function TableList({ api, tables, search, down }: TableListProps): VNode {
  const [wanted, setStart] = useState(0);
  const found = useMemo(
    () => tables.filter((one) => matches(search, `${one.sourceId}.${dotted(one)}`)),
    [tables, search],
  );
  const start = wanted < found.length ? wanted : 0;
  const page = useMemo(() => found.slice(start, start + PAGE_TABLES), [found, start]);
  const described = useLoad(
    useCallback(
      (signal) =>
        describeTables(
          api,
          page.filter(({ undescribed }) => undescribed),
          signal,
        ),
      [api, page],
    ),
  );
  if (tables.length === 0) {
    return (
      <Empty icon="table" title="No tables">
        <p>The server has none, or you are granted none.</p>
      </Empty>
    );
  }
  if (found.length === 0) return <Empty icon="search" title="No table or source has that name" />;
  return (
    <>
      {described.error && <Failure error={described.error} retry={described.reload} />}
      <Scroller label="Tables">
        <table class="list">
          <thead>
            <tr>
              <th scope="col">Table</th>
              <th scope="col">Source</th>
              <th scope="col" class="minor">
                Format
              </th>
              {["Columns", "Estimated rows", "Estimated size"].map((title) => (
                <th key={title} scope="col" class="number minor">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {page.map((table) => (
              <TableRow
                key={keyOf(table)}
                table={described.value?.get(keyOf(table)) ?? table}
                isDown={down.includes(table.sourceId)}
              />
            ))}
          </tbody>
        </table>
      </Scroller>
      {found.length > PAGE_TABLES && (
        <footer>
          <Pager noun="tables" start={start} size={PAGE_TABLES} total={found.length} onChange={setStart} />
        </footer>
      )}
    </>
  );
}

interface SourcesProps {
  readonly api: Api;
  readonly status: GetStatusResponse;
  readonly isStale: boolean;
  /** The source and the name of the table that is open. Empty if none is. */
  readonly table: readonly string[];
  readonly onQuery: (sql: string) => void;
}

export function SourcesScreen({ api, status, isStale, table, onQuery }: SourcesProps): VNode {
  const { sources, unknown } = status;
  const [search, setSearch] = useState("");
  const health = JSON.stringify([isStale, sources.map(({ id, healthy }) => [id, healthy])]);
  // A source that comes or goes changes the tables.
  const tables = useTables(api, health);
  const [sourceId, ...name] = table;
  if (sourceId !== undefined && name.length > 0)
    return <TableScreen api={api} table={{ sourceId, name }} onQuery={onQuery} />;
  const down = sources.filter(({ healthy }) => !healthy).map(({ id }) => id);
  return (
    <div class="page">
      <PageHead title="Sources" lead="What this address serves, and whether it answers." />
      <div class="sources">
        {sources.map(({ id, replicas }) => (
          <SourceCard
            key={id}
            {...{ id, replicas, isStale }}
            tables={tables.value?.filter((one) => one.sourceId === id).length}
          />
        ))}
        {unknown.length > 0 && <SourceCard id={undefined} replicas={unknown} tables={undefined} isStale={isStale} />}
      </div>
      <section class="panel">
        <div class="panel-head">
          <h2>Tables</h2>
          <div class="actions">
            <Search label="Search tables" value={search} onChange={setSearch} />
            <button
              type="button"
              aria-label="List the tables again"
              title="List the tables again"
              onClick={tables.reload}
            >
              <Icon name="refresh" />
            </button>
          </div>
        </div>
        <WhenLoaded loaded={tables} what="the tables">
          {(all) => <TableList key={search} api={api} tables={all} search={search} down={down} />}
        </WhenLoaded>
      </section>
    </div>
  );
}
