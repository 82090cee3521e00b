import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Logo } from "../components/logo.tsx";
import { isUnauthorized, signIn, signOutReason } from "../state/session.ts";

const REFUSED = "That key was not accepted. A key that is meant for runs opens no page here.";

export function SignIn(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState(signOutReason.value);
  useEffect(() => {
    document.title = "Sign in · hookwait";
    input.current?.focus();
  }, []);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    setBusy(true);
    try {
      await signIn(input.current?.value ?? "");
    } catch (failure) {
      setError(isUnauthorized(failure) ? REFUSED : (failure as Error).message);
      setBusy(false);
    }
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <Logo />
        <h1>Sign in</h1>
        <p class="muted">
          Enter this deployment's <code>HOOKWAIT_API_KEY</code>, or a read key that you were given.
          It is kept in this tab only.
        </p>
        <label class="field">
          API key
          {/* It has no name, so no form submission can put the key in a URL. */}
          <input
            ref={input}
            type="password"
            required
            pattern=".*\S.*"
            autocomplete="current-password"
          />
        </label>
        {error && (
          <p class="callout bad" role="alert">
            {error}
          </p>
        )}
        <button type="submit" class="primary" aria-disabled={busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
