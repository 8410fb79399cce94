import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { printable } from "../../lib/base/display.js";
import type { FerryError } from "../../lib/base/error.js";
import type { GetStatusResponse } from "../../lib/gen/ferry/v1/operator_pb.js";
import type { Api } from "../api.js";
import { CapabilitiesScreen } from "../capabilities/screen.js";
import { CallScreen } from "../queries/call.js";
import { QueriesScreen } from "../queries/screen.js";
import { SourcesScreen } from "../sources/screen.js";
import { Icon } from "../ui/icon.js";
import { linkTo, useRoute } from "../ui/route.js";
import { SourceIds } from "../ui/source-colour.js";
import { Notice, sentence } from "../ui/states.js";
import { type Offer, Workbench } from "../workbench/workbench.js";
import { TopBar } from "./top-bar.js";

const SCREENS = [
  { name: "sources", title: "Sources", icon: "source" },
  { name: "workbench", title: "Workbench", icon: "prompt" },
  { name: "queries", title: "Queries", icon: "pulse" },
  { name: "capabilities", title: "Capabilities", icon: "grid" },
] as const;

interface ScreensProps {
  readonly api: Api;
  readonly status: GetStatusResponse;
  /** Set while the server does not renew `status`. */
  readonly outage: FerryError | undefined;
  readonly signOut: (() => void) | undefined;
}

function focusSearch(event: KeyboardEvent): void {
  const search = document.querySelector<HTMLElement>("input[type=search]");
  if (event.key !== "/" || !search || (event.target as Element).matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
}

export function Screens({ api, status, outage, signOut }: ScreensProps): VNode {
  const route = useRoute();
  const [first, ...rest] = route;
  const { name, title } = SCREENS.find((screen) => screen.name === first) ?? SCREENS[0];
  const [offer, setOffer] = useState<Offer>();
  const main = useRef<HTMLElement>(null);
  const place = linkTo(...route);
  const lastPlace = useRef(place);
  useEffect(() => {
    document.title = `${title} · Ferry`;
    // The link that was followed may be gone, and the keyboard would start again from the top.
    if (place !== lastPlace.current && document.activeElement === document.body) main.current?.focus();
    lastPlace.current = place;
  }, [title, place]);
  useEffect(() => {
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);

  const { service = "", host = "", release = "" } = status.answeredBy ?? {};
  const openInWorkbench = (sql: string): void => {
    setOffer({ sql });
    location.hash = linkTo("workbench");
  };
  const navigation = (
    <nav aria-label="Screens">
      {SCREENS.map((screen) => (
        <a key={screen.name} href={linkTo(screen.name)} aria-current={screen.name === name && "page"}>
          <Icon name={screen.icon} />
          {screen.title}
        </a>
      ))}
    </nav>
  );
  return (
    <SourceIds.Provider value={status.sources.map(({ id }) => id)}>
      <TopBar navigation={navigation}>
        <span class="server" title={printable(`On ${host}`)}>
          <span class={`dot ${outage ? "danger" : status.ready ? "good" : "warning"}`} />
          {printable(`${service.replace(/^ferry-/, "")} ${release}`)}
          {outage ? ", no answer" : !status.ready && ", not ready"}
        </span>
        {status.caller && (
          <span class="caller">
            {printable(status.caller)}
            {status.isOperator && <small>operator</small>}
          </span>
        )}
        {signOut && (
          <button type="button" class="quiet" onClick={signOut}>
            Sign out
          </button>
        )}
      </TopBar>
      {outage && (
        <div class="outage">
          <Notice tone="danger" title={sentence(outage.problem)}>
            <p>What this page shows may be out of date. It keeps trying.</p>
          </Notice>
        </div>
      )}
      <main ref={main} tabIndex={-1}>
        {name === "sources" && (
          <SourcesScreen
            api={api}
            status={status}
            isStale={outage !== undefined}
            table={rest}
            onQuery={openInWorkbench}
          />
        )}
        {/* It stays while hidden, so that its query goes on and its rows are kept. */}
        <Workbench api={api} offer={offer} isShown={name === "workbench"} />
        {name === "queries" &&
          (rest[0] ? (
            <CallScreen api={api} status={status} id={rest[0]} />
          ) : (
            <QueriesScreen api={api} status={status} />
          ))}
        {name === "capabilities" && <CapabilitiesScreen api={api} status={status} />}
      </main>
    </SourceIds.Provider>
  );
}
