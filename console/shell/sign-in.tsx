import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FerryError } from "../../lib/base/error.js";
import { Notice, sentence } from "../ui/states.js";

interface SignInProps {
  /** Why the last token was not taken. */
  readonly refusal: FerryError | undefined;
  readonly onToken: (token: string) => void;
}

export function SignIn({ refusal, onToken }: SignInProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  const [isMalformed, setMalformed] = useState(false);
  useEffect(() => input.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    const token = input.current?.value.trim().replace(/^bearer\s+/i, "") ?? "";
    if (/^[!-~]+$/.test(token)) onToken(token);
    else setMalformed(true);
  };
  return (
    <form class="panel sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <p>This server asks who is calling. You will see what your token is granted, and nothing more.</p>
      {isMalformed ? (
        <Notice tone="danger" title="A token has no spaces, and only ASCII characters.">
          <p>Copy it again, without the text around it.</p>
        </Notice>
      ) : (
        refusal && (
          <Notice tone="danger" title={sentence(refusal.problem)}>
            <p>{sentence(refusal.remedy)}</p>
          </Notice>
        )
      )}
      <label>
        Token
        <input ref={input} type="password" class="mono" autocomplete="off" required />
      </label>
      <button type="submit" class="primary">
        Sign in
      </button>
      <small>It is kept in this tab until you close it or sign out, and sent only to this server.</small>
    </form>
  );
}
