// What a screen shows in place of its content, or above it.
import type { ComponentChildren, VNode } from "preact";
import { printable } from "../../lib/base/display.js";
import type { FerryError, Reason } from "../../lib/base/error.js";
import { Icon, type IconName } from "./icon.js";
import type { Loaded } from "./use-load.js";

/** Ferry's problems and remedies are in lower case, without a full stop. */
export const sentence = (text: string): string => `${printable(text.charAt(0).toUpperCase() + text.slice(1))}.`;

export const Loading = ({ children }: { readonly children: ComponentChildren }): VNode => (
  <div class="placeholder loading" role="status">
    <span class="spinner" />
    {children}
  </div>
);

interface EmptyProps {
  readonly icon: IconName;
  readonly title: string;
  readonly children?: ComponentChildren;
}

export const Empty = ({ icon, title, children }: EmptyProps): VNode => (
  <div class="placeholder">
    <span class="emblem">
      <Icon name={icon} />
    </span>
    <strong>{title}</strong>
    {children}
  </div>
);

interface NoticeProps {
  readonly tone: "info" | "warning" | "danger";
  readonly title: string;
  readonly children?: ComponentChildren;
}

export const Notice = ({ tone, title, children }: NoticeProps): VNode => (
  <div class={`notice ${tone}`} role={tone === "danger" ? "alert" : "status"}>
    <Icon name={tone === "info" ? "info" : "alert"} />
    <div>
      <strong>{title}</strong>
      {children}
    </div>
  </div>
);

const MAX_REASONS = 20;

export const Reasons = ({ reasons }: { readonly reasons: readonly Reason[] }): VNode => (
  <ul class="reasons">
    {reasons.slice(0, MAX_REASONS).map(({ code, message, path }) => (
      <li key={path + message}>
        {printable(message)}
        <small class="mono">{printable(path ? `${code} at ${path}` : code)}</small>
      </li>
    ))}
    {reasons.length > MAX_REASONS && <li>and {reasons.length - MAX_REASONS} more</li>}
  </ul>
);

interface FailureProps {
  readonly error: FerryError;
  readonly retry?: () => void;
  readonly children?: ComponentChildren;
}

export const Failure = ({ error, retry, children }: FailureProps): VNode => (
  <Notice tone="danger" title={sentence(error.problem)}>
    {error.remedy && <p>{sentence(error.remedy)}</p>}
    {children}
    {error.reasons.length > 0 && <Reasons reasons={error.reasons} />}
    <small class="mono">{printable(error.path ? `${error.code} at ${error.path}` : error.code)}</small>
    {retry && (
      <button type="button" onClick={retry}>
        Try again
      </button>
    )}
  </Notice>
);

interface WhenLoadedProps<T> {
  readonly loaded: Loaded<T>;
  readonly what: string;
  readonly children: (value: T) => ComponentChildren;
}

/** An answer that could not be renewed is not shown, since it may no longer be true. */
export function WhenLoaded<T>({
  loaded: { value, error, reload },
  what,
  children,
}: WhenLoadedProps<T>): ComponentChildren {
  if (error) return <Failure error={error} retry={reload} />;
  return value === undefined ? <Loading>Loading {what}…</Loading> : children(value);
}
