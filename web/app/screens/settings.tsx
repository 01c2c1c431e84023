import type { Account } from "fanline/client";
import { useBlock, useMute, useUpdateProfile, useViewer, useViewerList } from "fanline/react";
import { type ReactNode, type SubmitEvent, useState } from "react";
import { AccountList } from "../accounts/account-row";
import { bioOf, nameOf } from "../format";
import { pathTo } from "../router";
import { useSession } from "../session";
import { applyTheme, storedTheme, THEMES } from "../theme";
import { useOverlay } from "../ui/overlay";
import { Screen, Tabs } from "../ui/screen";
import { Empty, Failure, Loading } from "../ui/states";

export function Settings({ tab }: { tab?: string }): ReactNode {
  const list = tab === "mutes" || tab === "blocks" ? tab : undefined;
  const tabs = [
    { label: "Account", href: pathTo("settings"), current: !list },
    { label: "Muted", href: pathTo("settings", "mutes"), current: list === "mutes" },
    { label: "Blocked", href: pathTo("settings", "blocks"), current: list === "blocks" },
  ];
  return (
    <Screen title="Settings">
      <Tabs label="Settings" tabs={tabs} />
      {list ? <Avoided key={list} list={list} /> : <General />}
    </Screen>
  );
}

function General(): ReactNode {
  const { signOut } = useSession();
  const { data: viewer, error, refetch } = useViewer();
  return (
    <>
      {viewer ? (
        <ProfileForm viewer={viewer} />
      ) : error ? (
        <Failure error={error} retry={refetch} />
      ) : (
        <Loading rows={2} />
      )}
      <div className="setting">
        <h2 id="theme">Theme</h2>
        <ThemeChoice />
      </div>
      <div className="setting">
        <h2>See the community as someone else</h2>
        <button type="button" className="button" onClick={signOut}>
          Switch account
        </button>
      </div>
    </>
  );
}

function ProfileForm({ viewer }: { viewer: Account }): ReactNode {
  const { report } = useOverlay();
  const update = useUpdateProfile();

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const name = String(form.get("name")).trim() || null;
    const data = { ...viewer.data, bio: form.get("bio") };
    report(update.mutateAsync({ name, data, private: form.has("private") }), { text: "Profile saved." });
  }

  return (
    <form className="stack profile-form" onSubmit={submit}>
      <label className="field">
        Name
        <input className="input" name="name" defaultValue={viewer.name ?? ""} />
      </label>
      <label className="field">
        About you
        <textarea className="input" name="bio" rows={3} defaultValue={bioOf(viewer)} />
      </label>
      <label className="check">
        <input type="checkbox" name="private" defaultChecked={viewer.private} />
        <span className="names">
          <strong>Private account</strong>
          <span className="muted">Only followers whom you approve see your posts.</span>
        </span>
      </label>
      <div className="buttons">
        <button type="submit" className="button primary" disabled={update.isPending}>
          Save profile
        </button>
      </div>
    </form>
  );
}

function ThemeChoice(): ReactNode {
  const [chosen, setChosen] = useState(storedTheme);
  return (
    <fieldset className="segments" aria-labelledby="theme">
      {THEMES.map((theme) => (
        <button
          key={theme}
          type="button"
          aria-pressed={theme === chosen}
          onClick={() => {
            applyTheme(theme);
            setChosen(theme);
          }}
        >
          {theme}
        </button>
      ))}
    </fieldset>
  );
}

function Avoided({ list }: { list: "mutes" | "blocks" }): ReactNode {
  const { report } = useOverlay();
  const { setter, icon, undo, none } = {
    mutes: { setter: useMute(), icon: "mute" as const, undo: "Unmute", none: "You haven’t muted anyone" },
    blocks: { setter: useBlock(), icon: "block" as const, undo: "Unblock", none: "You haven’t blocked anyone" },
  }[list];
  const actions = (account: Account): ReactNode => (
    <button
      type="button"
      className="button"
      aria-label={`${undo} ${nameOf(account)}`}
      onClick={() => report(setter.mutateAsync({ id: account.id, active: false }))}
    >
      {undo}
    </button>
  );
  return <AccountList list={useViewerList(list)} empty={<Empty icon={icon} title={none} />} actions={actions} />;
}
