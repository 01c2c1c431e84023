/** Dialogs and notices live above the screens, since the row that opens one may scroll out of the page. */
import { createContext, type ReactNode, useContext, useEffect, useMemo, useRef, useState } from "react";
import { Icon } from "./icon";

const NOTICE_MS = 6000;

interface Notice {
  text: string;
  undo?(): Promise<unknown>;
}

export interface Overlay {
  open(title: string, content: ReactNode): void;
  close(): void;
  notify(notice: Notice): void;
  /** Tells how some work ended: with `done`, or with its error. */
  report(work: Promise<unknown>, done?: Notice): void;
}

const OverlayContext = createContext<Overlay | null>(null);

export function useOverlay(): Overlay {
  return useContext(OverlayContext) as Overlay;
}

/** Says why a change that was already on show has been taken back. */
export function useRollbackNotice(error: Error | null): void {
  const { notify } = useOverlay();
  useEffect(() => {
    if (error) notify({ text: `That wasn’t saved. ${error.message}` });
  }, [error, notify]);
}

export function OverlayProvider({ children }: { children: ReactNode }): ReactNode {
  const element = useRef<HTMLDialogElement>(null);
  const [dialog, setDialog] = useState<{ title: string; content: ReactNode }>();
  const [notice, setNotice] = useState<Notice>();
  const overlay = useMemo<Overlay>(
    () => ({
      open: (title, content) => setDialog({ title, content }),
      close: () => element.current?.close(),
      notify: setNotice,
      report: (work, done) =>
        void work.then(
          () => setNotice(done),
          (error: Error) => setNotice({ text: error.message }),
        ),
    }),
    [],
  );

  useEffect(() => {
    if (!dialog) return;
    element.current?.showModal();
    element.current?.querySelector("textarea")?.focus();
    addEventListener("hashchange", overlay.close);
    return () => removeEventListener("hashchange", overlay.close);
  }, [dialog, overlay]);

  useEffect(() => {
    if (!notice) return;
    const timer = setTimeout(setNotice, NOTICE_MS, undefined);
    return () => clearTimeout(timer);
  }, [notice]);

  const undo = notice?.undo;
  return (
    <OverlayContext value={overlay}>
      {children}
      <dialog ref={element} aria-labelledby="dialog-title" onClose={() => setDialog(undefined)}>
        <div className="dialog-head">
          <h2 id="dialog-title">{dialog?.title}</h2>
          <button type="button" className="icon-button" aria-label="Close" onClick={overlay.close}>
            <Icon name="close" />
          </button>
        </div>
        {dialog?.content}
      </dialog>
      <div role="status">
        {notice && (
          <p className="notice">
            {notice.text}
            {undo && (
              <button type="button" className="undo" onClick={() => overlay.report(undo())}>
                Undo
              </button>
            )}
          </p>
        )}
      </div>
    </OverlayContext>
  );
}

export function Confirm({
  action,
  onConfirm,
  children,
}: {
  action: string;
  onConfirm(): void;
  children: ReactNode;
}): ReactNode {
  const { close } = useOverlay();
  function confirm(): void {
    close();
    onConfirm();
  }
  return (
    <div className="stack">
      <p className="muted">{children}</p>
      <div className="buttons">
        <button type="button" className="button" onClick={close}>
          Cancel
        </button>
        <button type="button" className="button danger" onClick={confirm}>
          {action}
        </button>
      </div>
    </div>
  );
}
