"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";

async function copy(text: string, near: HTMLElement): Promise<void> {
  if ("clipboard" in navigator) return navigator.clipboard.writeText(text);
  // Over plain HTTP there is no clipboard API.
  const area = Object.assign(document.createElement("textarea"), { value: text });
  near.after(area);
  area.select();
  document.execCommand("copy");
  area.remove();
  near.focus();
}

export function CopyButton({
  text,
  label = "Copy",
  showsLabel,
}: {
  /** A function gives nothing if it has failed, and has said so. */
  text: string | (() => string | Promise<string | undefined>);
  label?: string;
  showsLabel?: boolean;
}): ReactNode {
  const [isCopied, setCopied] = useState(false);
  const Icon = isCopied ? Check : Copy;
  const onClick = async ({ currentTarget }: { currentTarget: HTMLElement }): Promise<void> => {
    const content = typeof text === "string" ? text : await text();
    if (content === undefined) return;
    await copy(content, currentTarget);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <button
      type="button"
      onClick={onClick}
      title={label}
      className="inline-flex min-h-7 shrink-0 items-center gap-1.5 rounded px-1.5 text-xs text-soft hover:bg-sunken hover:text-ink"
    >
      <Icon aria-hidden className="size-3.5" />
      <span aria-live="polite" className={showsLabel ? "" : "sr-only"}>
        {isCopied ? "Copied" : label}
      </span>
    </button>
  );
}

/** A command or a file, to copy. `whole` gives what is copied, where the text shows less. */
export function Snippet({ text, whole }: { text: string; whole?(): Promise<string | undefined> }): ReactNode {
  return (
    <div className="relative flex items-start gap-1 rounded-md border bg-sunken py-0.5 pr-0.5 pl-3">
      <pre className="min-w-0 flex-1 py-1 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">
        {text.trimEnd()}
      </pre>
      <CopyButton text={whole ?? text} />
    </div>
  );
}
