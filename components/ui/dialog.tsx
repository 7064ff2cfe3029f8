"use client";

import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { Button } from "./button";

/** Open for as long as it is rendered. The browser traps the focus and closes it on Escape. */
export function useModal(): React.RefObject<HTMLDialogElement | null> {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    ref.current?.showModal();
    ref.current?.querySelector<HTMLElement>("input:not([type=file], [type=checkbox]), textarea")?.focus();
    // The page may have scrolled to the result of what the dialog did.
    const giveBack = (): unknown =>
      opener instanceof HTMLElement &&
      document.activeElement === document.body &&
      opener.focus({ preventScroll: true });
    return () => void setTimeout(giveBack);
  }, []);
  return ref;
}

export function Dialog({
  title,
  onClose,
  footer,
  children,
}: {
  title: ReactNode;
  onClose(): void;
  footer?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const [ref, id] = [useModal(), useId()];
  return (
    <dialog
      ref={ref}
      onClose={onClose}
      aria-labelledby={id}
      className="mx-auto mt-[4vh] max-h-[92vh] w-[min(52rem,calc(100vw-1rem))] max-w-none flex-col card text-ink shadow-xl open:flex"
    >
      <div className="flex items-center justify-between gap-2 border-b py-2 pr-2 pl-4">
        <h2 id={id} className="min-w-0 text-base font-semibold">
          {title}
        </h2>
        <Button look="quiet" icon={X} aria-label="Close" onClick={onClose} />
      </div>
      <div
        tabIndex={0}
        role="group"
        aria-labelledby={id}
        className="relative space-y-4 overflow-y-auto p-4 -outline-offset-2"
      >
        {children}
      </div>
      {footer && <div className="flex flex-wrap items-center justify-end gap-2 border-t px-4 py-3">{footer}</div>}
    </dialog>
  );
}
