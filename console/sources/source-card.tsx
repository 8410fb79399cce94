import type { VNode } from "preact";
import { counted, printable } from "../../lib/base/display.js";
import type { Load, ReplicaStatus } from "../../lib/gen/ferry/v1/operator_pb.js";
import { Badge } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { useSourceColours } from "../ui/source-colour.js";

const loadText = ({ running, queued, slots }: Load): string =>
  `${running}${slots > 0 ? ` of ${slots}` : ""} running${queued > 0 ? `, ${queued} queued` : ""}`;

const Replica = ({ url, healthy, problem, release, load, instance }: ReplicaStatus): VNode => (
  <li>
    <span class={`dot ${healthy ? "good" : "danger"}`} role="img" aria-label={healthy ? "Healthy" : "Down"} />
    <code>{printable(url || instance?.host || "this server")}</code>
    <span>{printable([release && `v${release}`, load && loadText(load)].filter(Boolean).join(" · "))}</span>
    {problem && <p>{printable(problem)}</p>}
  </li>
);

interface SourceCardProps {
  /** Unset for the executors that have not told theirs. */
  readonly id: string | undefined;
  readonly replicas: readonly ReplicaStatus[];
  readonly tables: number | undefined;
  /** The server has stopped answering, so this is only what it last said. */
  readonly isStale: boolean;
}

function Health({ replicas, isStale }: Pick<SourceCardProps, "replicas" | "isStale">): VNode {
  const healthy = replicas.filter((replica) => replica.healthy).length;
  if (isStale) return <Badge tone="neutral">Unknown</Badge>;
  if (healthy === 0) return <Badge tone="danger">Down</Badge>;
  if (healthy === replicas.length) return <Badge tone="good">Healthy</Badge>;
  return <Badge tone="warning">{`${healthy} of ${replicas.length} up`}</Badge>;
}

export function SourceCard({ id, replicas, tables, isStale }: SourceCardProps): VNode {
  const engines = new Set(replicas.flatMap(({ engine }) => engine || []));
  const title = id === undefined ? "Never answered" : printable(id);
  return (
    <section class={`panel source ${useSourceColours()(id ?? "")} ${isStale ? "stale" : ""}`} aria-label={title}>
      <header>
        <span class="emblem">
          <Icon name="source" />
        </span>
        <div>
          <h2>{title}</h2>
          <p>{printable([...engines, ...(tables === undefined ? [] : [counted(tables, "table")])].join(" · "))}</p>
        </div>
        <Health replicas={replicas} isStale={isStale} />
      </header>
      <ul>
        {replicas.map((replica) => (
          <Replica key={replica.url} {...replica} />
        ))}
      </ul>
    </section>
  );
}
