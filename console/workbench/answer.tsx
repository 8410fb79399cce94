// What a run gave: its rows, or the work that was handed back.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted, printable, sized } from "../../lib/base/display.js";
import type { FerryError } from "../../lib/base/error.js";
import { PLAN_FILE } from "../../lib/client/residual-files.js";
import { failureOf } from "../api.js";
import { Icon } from "../ui/icon.js";
import { Empty, Failure, Loading, Notice, Reasons } from "../ui/states.js";
import { downloadResidual, downloadResult, RESIDUAL_FOLDER, RESULT_FORMATS } from "./downloads.js";
import { type KeptAnswer, MAX_KEPT_BYTES } from "./kept-rows.js";
import { Rows } from "./rows.js";
import type { Run } from "./run.js";

interface AnswerProps {
  readonly run: Run;
  readonly answer: KeptAnswer;
}

const LIMIT = `${MAX_KEPT_BYTES / 2 ** 20} MiB`;

interface Download {
  readonly isBusy?: boolean;
  readonly formulas?: number;
  readonly error?: FerryError;
}

function useDownload(): [Download, (save: () => Promise<number | undefined>) => void] {
  const [download, setDownload] = useState<Download>({});
  const begin = (save: () => Promise<number | undefined>): void => {
    if (download.isBusy) return;
    setDownload({ isBusy: true });
    save().then(
      (formulas = 0) => setDownload({ formulas }),
      (error: unknown) => setDownload({ error: failureOf(error) }),
    );
  };
  return [download, begin];
}

export function HandedBack({ run, answer }: AnswerProps): VNode {
  const [{ error }, download] = useDownload();
  const { reasons, fragments } = answer.header;
  return (
    <div class="handed-back">
      <Notice tone="warning" title="There is no answer yet: part of the plan was handed back.">
        <p>The server runs only what it can run exactly. The rest is a residual plan, for you to finish.</p>
        <Reasons reasons={reasons} />
      </Notice>
      {fragments.length > 0 && <h2>The residual's inputs</h2>}
      <ul class="fragments">
        {fragments.map(({ name, sourceId }) => {
          const { rows = 0, bytes = 0 } = run.received.fragments.get(name) ?? {};
          return (
            <li key={name}>
              <code>{printable(name)}</code>
              <span>{printable(`${counted(rows, "row")} from ${sourceId}, ${sized(bytes)}`)}</span>
            </li>
          );
        })}
      </ul>
      {!answer.holdsAll ? (
        <Notice tone="info" title={`The inputs are over the ${LIMIT} that this page keeps.`}>
          <p>
            The command finishes it by itself, or saves it with <code>--save-residual</code>.
          </p>
        </Notice>
      ) : (
        run.phase === "done" && (
          <>
            <h2>To finish it</h2>
            <button type="button" class="primary" onClick={() => download(async () => void downloadResidual(answer))}>
              <Icon name="download" />
              Download the residual
            </button>
            <pre class="command">
              {`unzip ${RESIDUAL_FOLDER}.zip\nferry run ${RESIDUAL_FOLDER}/${PLAN_FILE} --data ${RESIDUAL_FOLDER}`}
            </pre>
          </>
        )
      )}
      {error && <Failure error={error} />}
    </div>
  );
}

export function Results({ run, answer }: AnswerProps): VNode {
  const names = [...answer.fragments.keys()];
  const [name = names[0] ?? "", setName] = useState<string>();
  const [{ isBusy = false, formulas = 0, error }, download] = useDownload();
  const kept = answer.fragments.get(name);
  if (run.isBusy && !kept?.rows) return <Loading>Waiting for the first rows…</Loading>;
  if (kept === undefined) return <Empty icon="check" title="Done. The plan has no result." />;
  const all = run.received.fragments.get(name)?.rows ?? 0;
  return (
    <>
      {names.length > 1 && (
        <label class="chooser">
          The plan has {names.length} results
          <select value={name} onChange={({ currentTarget }) => setName(currentTarget.value)}>
            {names.map((one, i) => (
              <option key={one} value={one}>
                Result {i + 1}
              </option>
            ))}
          </select>
        </label>
      )}
      {!answer.holdsAll && (
        <Notice
          tone="warning"
          title={`These are the first ${counted(kept.rows, "row")} of ${counted(all, "row")}${run.isBusy ? " so far" : ""}.`}
        >
          <p>
            This page keeps {LIMIT}, and offers no download of a part. To get all, use <code>ferry sql</code> or{" "}
            <code>ferry run</code> with <code>--output</code>.
          </p>
        </Notice>
      )}
      {formulas > 0 && (
        <Notice tone="info" title={`The CSV has an apostrophe before ${counted(formulas, "cell")}.`}>
          <p>A spreadsheet would run that text as a formula. JSON and Arrow have it as it is.</p>
        </Notice>
      )}
      {error && <Failure error={error} />}
      <Rows key={name} kept={kept}>
        {kept.isWhole ? (
          <div class="actions">
            {RESULT_FORMATS.map((format) => (
              <button
                key={format}
                type="button"
                aria-label={`Download ${format}`}
                aria-disabled={isBusy}
                onClick={() => download(() => downloadResult(kept, format))}
              >
                <Icon name="download" />
                {format}
              </button>
            ))}
          </div>
        ) : (
          run.isBusy && <span>Not complete yet</span>
        )}
      </Rows>
    </>
  );
}
