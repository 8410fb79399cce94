import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState } from "preact/hooks";
import { printable, sized } from "../../lib/base/display.js";
import type { FerryError } from "../../lib/base/error.js";
import { type Api, failureOf } from "../api.js";
import { FileButton } from "../ui/controls.js";
import { Icon } from "../ui/icon.js";
import { Empty, Failure } from "../ui/states.js";
import { storedDraft } from "../ui/stored.js";
import { Editor } from "./editor.js";
import { Excerpt, placeOfError } from "./error-place.js";
import { Outcome, type View } from "./outcome.js";
import { type PlanFile, type PlanSource, sourceOfFile, textOf } from "./plan-source.js";
import { Run } from "./run.js";
import { TableList } from "./table-list.js";
import { useFileDrop } from "./use-file-drop.js";

/** A query that another screen puts into the editor. */
export interface Offer {
  readonly sql: string;
}

interface WorkbenchProps {
  readonly api: Api;
  readonly offer: Offer | undefined;
  readonly isShown: boolean;
}

const MODIFIER = /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl";

export function Workbench({ api, offer, isShown }: WorkbenchProps): VNode {
  const [text, setText] = useState(storedDraft.read() ?? "");
  /** What was typed before a file or an offer took its place. */
  const [replaced, setReplaced] = useState("");
  const [file, setFile] = useState<PlanFile>();
  const [fileError, setFileError] = useState<FerryError>();
  const [run, setRun] = useState<Run>();
  const [view, setView] = useState<View>("Result");
  const [, redraw] = useReducer((count: number, _: undefined) => count + 1, 0);
  /** The last call that changed data, and so perhaps the tables. */
  const [lastChange, setLastChange] = useState("");
  const area = useRef<HTMLTextAreaElement>(null);
  const source = file ?? text;
  const isBusy = run?.isBusy ?? false;
  const canStart = !isBusy && (file !== undefined || text.trim() !== "");

  useEffect(() => storedDraft.write(text), [text]);
  useEffect(() => () => run?.cancel(), [run]);
  useEffect(() => {
    if (isShown && document.activeElement?.tagName !== "A") area.current?.focus();
  }, [isShown]);

  const start = (goal: "explain" | "run", from: PlanSource): void => {
    const next = new Run(from);
    setRun(next);
    setFileError(undefined);
    if (goal === "explain") setView("Split");
    else if (run?.phase !== "done") setView("Result");
    void next
      .start(api, goal, () => redraw(undefined))
      .then(() => next.changesData && next.callId && setLastChange(next.callId));
  };
  const replaceText = (next: string): void => {
    setFile(undefined);
    if (next !== text && text.trim()) setReplaced(text);
    setText(next);
  };
  useEffect(() => {
    if (offer) replaceText(offer.sql);
  }, [offer]);

  /** A file is only explained, since whoever drops it may not know that it writes. */
  const open = (dropped: File): Promise<void> =>
    sourceOfFile(dropped).then(
      (opened) => {
        if (typeof opened === "string") replaceText(opened);
        else setFile(opened);
        if (!isBusy) start("explain", opened);
      },
      (error: unknown) => setFileError(failureOf(error)),
    );
  const isDragging = useFileDrop(isShown ? open : undefined);

  // A later effect would leave a quick key with the text as it was before.
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (!isShown || event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
      event.preventDefault();
      if (canStart) start(event.shiftKey ? "explain" : "run", source);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  const error = run?.error;
  const sent = run && textOf(run.source);
  const place = useMemo(() => (error && sent !== undefined ? placeOfError(error, sent) : undefined), [error, sent]);
  const mistake = run?.source === text ? place : undefined;
  const goToMistake = (): void => {
    area.current?.focus();
    area.current?.setSelectionRange(mistake?.start ?? 0, mistake?.end ?? 0);
  };

  return (
    <div class="workbench" hidden={!isShown}>
      <section class={`panel query ${isDragging ? "dropping" : ""}`} aria-label="Input">
        <div class="panel-head">
          <h1>Workbench</h1>
          <div class="actions">
            {replaced && !file && (
              <button type="button" class="quiet" onClick={() => replaceText(replaced)}>
                Previous query
              </button>
            )}
            <FileButton label="Open a file" onFile={open} />
          </div>
        </div>
        {file ? (
          <Empty icon="file" title={printable(file.name)}>
            <p>
              A plan in {file.plan.encoding.case === "json" ? "JSON" : "binary"}, of {sized(file.bytes)}
            </p>
            <button type="button" onClick={() => setFile(undefined)}>
              Back to the editor
            </button>
          </Empty>
        ) : (
          <Editor text={text} mistake={mistake} onChange={setText} area={area} />
        )}
        {fileError ? (
          <Failure error={fileError} />
        ) : (
          error && (
            <Failure error={error}>
              {place && sent !== undefined && <Excerpt text={sent} place={place} />}
              {mistake && !file && (
                <button type="button" onClick={goToMistake}>
                  Go to it
                </button>
              )}
            </Failure>
          )
        )}
        <footer>
          <div class="actions">
            <button
              type="button"
              class="primary"
              aria-label="Run"
              aria-keyshortcuts="Control+Enter Meta+Enter"
              aria-disabled={!canStart}
              onClick={() => canStart && start("run", source)}
            >
              <Icon name="play" />
              Run
              <kbd>{MODIFIER} ↵</kbd>
            </button>
            <button type="button" aria-disabled={!canStart} onClick={() => canStart && start("explain", source)}>
              <Icon name="split" />
              Explain
            </button>
            <button type="button" aria-disabled={!isBusy} onClick={() => run?.cancel()}>
              <Icon name="stop" />
              Cancel
            </button>
          </div>
        </footer>
      </section>
      <section class="panel outcome" aria-label="Outcome">
        {run ? (
          <Outcome run={run} isOutdated={run.source !== source} view={view} onView={setView} />
        ) : (
          <Empty icon="split" title="Nothing has run yet">
            <p>
              Explain shows where each part of a query would run, and why. Run adds the rows, the bytes that moved and
              the times.
            </p>
          </Empty>
        )}
      </section>
      {isShown && <TableList api={api} version={lastChange} />}
    </div>
  );
}
