// Finds out whether the server knows the user, and shows either the screens or the question for a token.
import type { VNode } from "preact";
import { useCallback, useErrorBoundary, useMemo, useState } from "preact/hooks";
import { createApi, failureOf } from "../api.js";
import { Failure, Loading } from "../ui/states.js";
import { storedDraft, storedToken } from "../ui/stored.js";
import { useLoad } from "../ui/use-load.js";
import { Screens } from "./screens.js";
import { SignIn } from "./sign-in.js";
import { TopBar } from "./top-bar.js";

const STATUS_EVERY_MS = 3000;
const STATUS_TIMEOUT_MS = 10_000;

export function App(): VNode {
  const [crash] = useErrorBoundary();
  // An object, so that entering the same token again is a new try.
  const [login, setLogin] = useState({ token: storedToken.read() });
  // Each refused call is a line in the server's log, so none is repeated.
  const [refusedLogin, setRefusedLogin] = useState<typeof login>();
  const api = useMemo(() => createApi(login.token), [login]);
  const status = useLoad(
    useCallback((signal) => api.operator.getStatus({}, { signal, timeoutMs: STATUS_TIMEOUT_MS }), [api]),
    refusedLogin === login ? undefined : STATUS_EVERY_MS,
  );
  const { value, error } = status;
  const isRefused = error?.code === "unauthenticated" || error?.code === "permission_denied";
  if (isRefused && refusedLogin !== login) setRefusedLogin(login);

  const signIn = (token: string | undefined): void => {
    storedToken.write(token);
    setLogin({ token });
  };
  const signOut = (): void => {
    storedDraft.write(undefined);
    signIn(undefined);
  };

  if (value && !isRefused && !crash)
    return <Screens api={api} status={value} outage={error} signOut={login.token ? signOut : undefined} />;
  return (
    <>
      <TopBar />
      <main class="lobby">
        {crash ? (
          <Failure error={failureOf(crash)} />
        ) : isRefused ? (
          <SignIn refusal={login.token || error.code === "permission_denied" ? error : undefined} onToken={signIn} />
        ) : error ? (
          <Failure error={error} retry={status.reload} />
        ) : (
          <Loading>Connecting…</Loading>
        )}
      </main>
    </>
  );
}
