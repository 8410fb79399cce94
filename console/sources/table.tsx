import type { VNode } from "preact";
import { grouped, printable, sized } from "../../lib/base/display.js";
import type { Column, Table } from "../../lib/gen/ferry/v1/capabilities_pb.js";
import type { Api } from "../api.js";
import { Badge, Facts, PageHead, Scroller } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { linkTo } from "../ui/route.js";
import { SourceTag } from "../ui/source-colour.js";
import { Empty, Notice, sentence, WhenLoaded } from "../ui/states.js";
import { dotted, sampleQuery, type TableName, useDescription } from "./tables.js";

const ColumnRow = ({ name, type, exactType, nativeType, keyPosition, problem, remedy }: Column): VNode => (
  <tr>
    <th scope="row">
      <code>{printable(name)}</code>
      {keyPosition > 0 && <Badge tone="neutral">Key</Badge>}
      {problem && <small class="problem">{[problem, remedy].filter(Boolean).map(sentence).join(" ")}</small>}
    </th>
    <td class="mono">{printable(exactType || type || "–")}</td>
    <td class="mono">{printable(nativeType || "–")}</td>
  </tr>
);

function Description({ table }: { readonly table: Table }): VNode {
  const { format, rows, bytes, writable, columns, problem, remedy } = table;
  if (problem) {
    return (
      <Notice tone="danger" title={sentence(problem)}>
        {remedy && <p>{sentence(remedy)}</p>}
      </Notice>
    );
  }
  return (
    <>
      <Facts
        facts={[
          ["Format", printable(format)],
          ["Columns", grouped(columns.length)],
          ["Estimated rows", rows !== undefined && grouped(rows)],
          ["Estimated size", bytes !== undefined && sized(Number(bytes))],
          ["Access", writable ? "Read and write" : "Read"],
        ]}
      />
      <section class="panel">
        <Scroller label="Columns">
          <table class="list">
            <thead>
              <tr>
                <th scope="col">Column</th>
                <th scope="col">Type in Substrait</th>
                <th scope="col">Type at the source</th>
              </tr>
            </thead>
            <tbody>
              {columns.map((column, i) => (
                <ColumnRow key={i} {...column} />
              ))}
            </tbody>
          </table>
        </Scroller>
      </section>
    </>
  );
}

interface TableProps {
  readonly api: Api;
  readonly table: TableName;
  readonly onQuery: (sql: string) => void;
}

export function TableScreen({ api, table, onQuery }: TableProps): VNode {
  const loaded = useDescription(api, table);
  const found = loaded.value?.found;
  return (
    <div class="page">
      <PageHead
        title={printable(dotted(table))}
        lead={<SourceTag id={table.sourceId} />}
        back={{ href: linkTo("sources"), label: "Sources" }}
      >
        {found && !found.problem && (
          <button type="button" class="primary" onClick={() => onQuery(sampleQuery(table))}>
            <Icon name="prompt" />
            Query it
          </button>
        )}
      </PageHead>
      <WhenLoaded loaded={loaded} what="the columns">
        {() =>
          found ? (
            <Description table={found} />
          ) : (
            <Empty icon="table" title="No such table">
              <p>It is gone, its source is down, or you are not granted it.</p>
            </Empty>
          )
        }
      </WhenLoaded>
    </div>
  );
}
