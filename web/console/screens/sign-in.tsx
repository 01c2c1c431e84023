import { FanlineError } from "fanline/client";
import { type ReactNode, useActionState, useEffect } from "react";
import { Logo } from "../../app/ui/icon";
import { clientWith, isRefusal } from "../session";

const WRONG_KEY = "That is not this server’s key.";

/** Gives why the key won't do, if it won't. */
async function tryKey(key: string): Promise<string | undefined> {
  if (!/^[!-~]+$/.test(key)) return WRONG_KEY;
  try {
    await clientWith(key).admin.tenants({ limit: 1 });
  } catch (error) {
    // The key is checked before PostgreSQL is asked, and an outage is when the console is most wanted.
    if (error instanceof FanlineError && error.code === "unavailable") return;
    return isRefusal(error) ? WRONG_KEY : (error as Error).message;
  }
}

export function SignIn({ notice, onKey }: { notice: string | undefined; onKey(key: string): void }): ReactNode {
  const [error, submit, isPending] = useActionState(async (_: string | undefined, form: FormData) => {
    const key = String(form.get("key")).trim();
    const refusal = await tryKey(key);
    if (!refusal) onKey(key);
    return refusal;
  }, notice);
  useEffect(() => {
    document.title = "Fanline console";
  }, []);

  return (
    <main className="gate">
      <form className="card stack" action={submit}>
        <Logo />
        <div>
          <h1>Console</h1>
          <p className="muted">Watch the server, choose a threshold, and look inside any feed.</p>
        </div>
        <label className="field">
          Server key
          <input className="input" name="key" type="password" autoComplete="off" required aria-describedby="where" />
        </label>
        {error && !isPending && (
          <p className="error" role="alert">
            {error}
          </p>
        )}
        <button type="submit" className="button primary" disabled={isPending}>
          Open the console
        </button>
        <p id="where" className="muted small">
          It is <code>FANLINE_SERVER_KEY</code>, or the file <code>server-key</code> in the data folder. Only this tab
          keeps it.
        </p>
      </form>
    </main>
  );
}
