import { useState } from "preact/hooks";
import { signIn, signInNotice } from "../lib/api";
import { useCell } from "../lib/cell";
import { useTitle } from "../lib/router";
import { Failure } from "../parts/basics";
import { Field, useAction } from "../parts/forms";

export function SignIn() {
  useTitle("Sign in");
  const notice = useCell(signInNotice);
  const [key, setKey] = useState("");
  const { busy, error, act } = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    act(() => signIn(key.trim()));
  };
  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="/icon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Cronwright</h1>
        <p class="soft">
          On the server, <code>cronwright ui</code> prints a link that signs you in. Or use your API
          key.
        </p>
        <Failure error={error ?? notice} />
        <Field label="API key">
          <input
            type="password"
            autocomplete="current-password"
            required
            value={key}
            onInput={(event) => setKey(event.currentTarget.value)}
          />
        </Field>
        <button class="primary" disabled={busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}
