import type { Account } from "fanline/client";
import { useFollower, useViewer, useViewerList } from "fanline/react";
import type { ReactNode } from "react";
import { AccountList } from "../accounts/account-row";
import { nameOf } from "../format";
import { useOverlay } from "../ui/overlay";
import { Screen } from "../ui/screen";
import { Empty } from "../ui/states";

export function Requests(): ReactNode {
  const viewer = useViewer().data;
  const empty = (
    <Empty icon="requests" title="No one is waiting">
      <p>
        {viewer?.private
          ? "Requests to follow you will appear here."
          : "Anyone can follow you. Make your account private in Settings to approve each follower."}
      </p>
    </Empty>
  );
  return (
    <Screen title="Follow requests">
      <AccountList
        list={useViewerList("requests")}
        empty={empty}
        actions={(account) => <Answers account={account} />}
      />
    </Screen>
  );
}

function Answers({ account }: { account: Account }): ReactNode {
  const { report } = useOverlay();
  const { mutateAsync, isPending } = useFollower();
  const name = nameOf(account);
  const answer = (label: string, active: boolean, text: string): ReactNode => (
    <button
      type="button"
      className={active ? "button primary" : "button"}
      aria-label={`${label} ${name}`}
      disabled={isPending}
      onClick={() => report(mutateAsync({ id: account.id, active }), { text })}
    >
      {label}
    </button>
  );
  return (
    <>
      {answer("Refuse", false, "Request refused.")}
      {answer("Approve", true, `${name} now follows you.`)}
    </>
  );
}
