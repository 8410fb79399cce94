import type { VNode } from "preact";
import { useCallback, useMemo, useState } from "preact/hooks";
import type { FerryError } from "../../lib/base/error.js";
import type { GetStatusResponse } from "../../lib/gen/ferry/v1/operator_pb.js";
import { type Api, failureOf } from "../api.js";
import { FileButton, PageHead, Search, Tabs } from "../ui/controls.js";
import { Empty, Failure, WhenLoaded } from "../ui/states.js";
import { useLoad } from "../ui/use-load.js";
import { Comparison } from "./comparison.js";
import { Matrix } from "./matrix.js";
import { loadSides, type NamedSide, sideOfFile } from "./sides.js";

const VIEWS = ["Matrix", "Differences"] as const;

export function CapabilitiesScreen({ api, status }: { readonly api: Api; readonly status: GetStatusResponse }): VNode {
  // Only an executor is its own replica, which has no address.
  const isExecutor = status.sources.some(({ replicas }) => replicas.some(({ url }) => url === ""));
  const served = useLoad(useCallback((signal) => loadSides(api, isExecutor, signal), [api, isExecutor]));
  const [files, setFiles] = useState<readonly NamedSide[]>([]);
  const [fileError, setFileError] = useState<FerryError>();
  const [view, setView] = useState<(typeof VIEWS)[number]>("Matrix");
  const [search, setSearch] = useState("");
  const sides = useMemo(() => [...(served.value ?? []), ...files], [served.value, files]);
  const add = (file: File): Promise<void> =>
    sideOfFile(file).then(
      (side) => {
        setFiles([...files.filter(({ name }) => name !== side.name), side]);
        setFileError(undefined);
      },
      (error: unknown) => setFileError(failureOf(error)),
    );
  const Content = view === "Matrix" ? Matrix : Comparison;
  return (
    <div class="page fills">
      <PageHead
        title="Capabilities"
        lead="What each consumer runs exactly. Anything else goes to another, or is handed back."
      >
        <FileButton label="Add a dialect file" onFile={add} />
      </PageHead>
      {fileError && <Failure error={fileError} />}
      <section class="panel">
        <Tabs
          label="View"
          names={VIEWS}
          chosen={view}
          onChange={setView}
          aside={<Search label="Search by name" value={search} onChange={setSearch} />}
        >
          <WhenLoaded loaded={served} what="the dialects">
            {() =>
              sides.length === 0 ? (
                <Empty icon="grid" title="No executor has answered" />
              ) : (
                <Content sides={sides} search={search} />
              )
            }
          </WhenLoaded>
        </Tabs>
      </section>
    </div>
  );
}
