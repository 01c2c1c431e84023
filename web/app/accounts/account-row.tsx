import type { Account, Author } from "fanline/client";
import { type List, useFollow } from "fanline/react";
import type { ReactNode } from "react";
import { bioOf, counted, nameOf } from "../format";
import { pathTo } from "../router";
import { useSession } from "../session";
import { Avatar } from "../ui/avatar";
import { Icon } from "../ui/icon";
import { useRollbackNotice } from "../ui/overlay";
import { VirtualList } from "../ui/virtual-list";

/** `bdi` keeps a right-to-left name from reordering the text around it. */
export function Name({ account }: { account: Author }): ReactNode {
  return (
    <span className="name">
      <bdi>{nameOf(account)}</bdi>
      {account.private && (
        <span role="img" aria-label="Private account">
          <Icon name="lock" />
        </span>
      )}
    </span>
  );
}

export function FollowButton({ account, emphasis = "soft" }: { account: Account; emphasis?: string }): ReactNode {
  const { viewerId } = useSession();
  const { state, toggle, error } = useFollow(account);
  useRollbackNotice(error);
  if (account.id === viewerId || account.viewer.blocking) return null;
  const label = state ? { active: "Following", pending: "Requested" }[state] : "Follow";
  return (
    <button
      type="button"
      className={state ? "button" : `button ${emphasis}`}
      aria-label={`${label} ${nameOf(account)}`}
      onClick={toggle}
    >
      {label}
    </button>
  );
}

export function AccountRow({ account, children }: { account: Account; children?: ReactNode }): ReactNode {
  return (
    <div className="account">
      <a href={pathTo("accounts", account.id)}>
        <Avatar account={account} />
        <span className="names">
          <Name account={account} />
          <span className="muted">
            {counted(account.counts.followers, "follower")}
            {bioOf(account) && <span className="bio"> · {bioOf(account)}</span>}
          </span>
        </span>
      </a>
      {children ?? <FollowButton account={account} />}
    </div>
  );
}

interface AccountListProps {
  list: List<Account>;
  empty: ReactNode;
  /** Stands in for the follow button. */
  actions?(account: Account): ReactNode;
}

export function AccountList({ list, empty, actions }: AccountListProps): ReactNode {
  return (
    <VirtualList list={list} empty={empty}>
      {(account) => <AccountRow account={account}>{actions?.(account)}</AccountRow>}
    </VirtualList>
  );
}
