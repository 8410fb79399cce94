import { create } from "@bufbuild/protobuf";
import { type ReplicaStatus, ReplicaStatusSchema, SourceStatusSchema } from "../../lib/gen/ferry/v1/operator_pb.js";
import type { RemoteSources } from "../../lib/transport/operating.js";
import type { Discovery } from "./discovery.js";
import type { Replica } from "./replica.js";

/** As in `Capabilities.software`. */
const SOFTWARE = /^ferry (?<release>\S+) \((?<engine>.*)\)$/s;

/** What it says now counts, and otherwise what it said last. It is healthy only if it would also be given calls. */
async function statusOf(replica: Replica): Promise<{ sourceId: string | undefined; status: ReplicaStatus }> {
  const answer = await replica.status();
  const source = typeof answer === "object" ? answer : undefined;
  const { software = "", sourceId } = replica.advert?.message ?? {};
  const last = SOFTWARE.exec(software)?.groups ?? { engine: software };
  const { engine = last.engine, release = last.release, instance, load, problem: own } = source?.replicas[0] ?? {};
  const problem = own || replica.problem || (typeof answer === "string" ? answer : "");
  const status = { url: replica.url, healthy: problem === "", problem, engine, release, instance, load };
  return { sourceId: source?.id ?? sourceId, status: create(ReplicaStatusSchema, status) };
}

const isHealthy = ({ problem, isUnready }: Replica): boolean => problem === undefined && !isUnready;

export const remoteSourcesOf = (discovery: Discovery): RemoteSources => ({
  health: () => new Map([...discovery.catalog].map(([id, { replicas }]) => [id, replicas.some(isHealthy)])),
  async status() {
    const { replicas } = discovery;
    const found = await Promise.all(replicas.toSorted((a, b) => (a.url < b.url ? -1 : 1)).map(statusOf));
    const at = (id: string | undefined): ReplicaStatus[] =>
      found.filter(({ sourceId }) => sourceId === id).map(({ status }) => status);
    const ids = [...new Set(found.flatMap(({ sourceId }) => sourceId ?? []))].sort();
    const withoutAddress = discovery.unknown.filter(({ url }) => !replicas.some((replica) => replica.url === url));
    return {
      sources: ids.map((id) =>
        create(SourceStatusSchema, { id, healthy: at(id).some(({ healthy }) => healthy), replicas: at(id) }),
      ),
      unknown: [...withoutAddress.map((name) => create(ReplicaStatusSchema, name)), ...at(undefined)],
    };
  },
});
