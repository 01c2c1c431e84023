import { type ReactNode, useEffect } from "react";
import { useDirectory } from "../demo";
import { Avatar } from "../ui/avatar";
import { Icon, Logo } from "../ui/icon";
import { Failure, Loading } from "../ui/states";

export function SignIn({ onChoose }: { onChoose(accountId: string): void }): ReactNode {
  const { data, error, refetch } = useDirectory();
  useEffect(() => {
    document.title = "Fanline";
  }, []);
  return (
    <main className="sign-in">
      <div className="pitch">
        <Logo />
        <h1>A whole community, running on your machine.</h1>
        <p className="muted">
          Thousands of sample accounts are posting right now. Open a second tab as another account, write something, and
          watch it arrive.
        </p>
      </div>
      <section className="card">
        <h2>Choose a sample account</h2>
        {data?.cast.map((account) => (
          <button key={account.id} type="button" onClick={() => onChoose(account.id)}>
            <Avatar account={account} />
            <span className="names">
              <strong>{account.name}</strong>
              <span className="muted">{account.story}</span>
            </span>
            <Icon name="forward" />
          </button>
        ))}
        {!data && (error ? <Failure error={error} retry={refetch} /> : <Loading />)}
      </section>
    </main>
  );
}
