import { useAccounts } from "fanline/react";
import { type ReactNode, useState } from "react";
import { useDirectory } from "../demo";
import { labelOf } from "../format";
import { pathTo } from "../router";
import { useSession } from "../session";
import { Failure, ListState, Loading } from "../ui/states";
import { AccountRow } from "./account-row";

/** Accounts that the viewer doesn't follow yet. */
export function Suggestions({ most }: { most?: number }): ReactNode {
  const { data, error, refetch } = useDirectory();
  if (data) return <Unfollowed ids={data.suggestions} most={most} />;
  return error ? <Failure error={error} retry={refetch} /> : <Loading rows={2} />;
}

function Unfollowed({ ids, most }: { ids: string[]; most?: number }): ReactNode {
  const { viewerId } = useSession();
  const list = useAccounts(ids);
  // Chosen once, so that a row stays where it is after its button is pressed.
  const [chosen, setChosen] = useState<string[]>();
  if (!chosen && list.items.length > 0) {
    const strangers = list.items.filter(({ id, viewer }) => id !== viewerId && !viewer.following && !viewer.muting);
    setChosen(strangers.slice(0, most).map(({ id }) => id));
  }
  const items = list.items.filter(({ id, viewer }) => chosen?.includes(id) && !viewer.blocking);
  return (
    <>
      {items.map((account) => (
        <AccountRow key={account.id} account={account} />
      ))}
      <ListState
        list={{ ...list, items }}
        empty={<p className="aside-note">You follow everyone that we’d suggest.</p>}
      />
    </>
  );
}

export function Topics(): ReactNode {
  return (
    <div className="topics">
      {useDirectory().data?.topics.map((id) => (
        <a key={id} className="chip" href={pathTo("accounts", id)}>
          {labelOf(id)}
        </a>
      ))}
    </div>
  );
}
