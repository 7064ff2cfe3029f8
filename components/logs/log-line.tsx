import { isTraceLine } from "@/lib/diagnose/log-digest";
import { Fragment, type ReactNode } from "react";

/** A longer line would make the page slow. The download has all of it. */
const MAX_LENGTH = 5000;

function highlight(text: string, search: string): ReactNode {
  if (!search) return text;
  const parts = text.split(new RegExp(`(${search.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")})`, "gi"));
  return parts.map((part, i) =>
    i % 2 === 1 ? (
      <mark key={i} className="rounded-sm bg-warn text-card">
        {part}
      </mark>
    ) : (
      <Fragment key={i}>{part}</Fragment>
    ),
  );
}

interface Props {
  number: number;
  href: string;
  text: string;
  search: string;
  isError: boolean;
  isCurrent: boolean;
  onSelect(): void;
}

export function LogLine({ number, href, text, search, isError, isCurrent, onSelect }: Props): ReactNode {
  const background = isError ? "bg-bad-wash" : isCurrent ? "bg-busy-wash" : "";
  return (
    <div
      aria-current={isCurrent || undefined}
      className={`flex border-l-2 ${background} ${isCurrent ? "border-ink" : "border-transparent"}`}
    >
      <a
        href={href}
        aria-label={`Line ${number}`}
        tabIndex={isCurrent ? 0 : -1}
        onClick={(event) => {
          if (event.ctrlKey || event.metaKey || event.shiftKey) return;
          event.preventDefault();
          window.history.replaceState(null, "", href);
          onSelect();
        }}
        className="w-14 shrink-0 pr-3 text-right text-soft select-none hover:underline"
      >
        {number}
      </a>
      <span
        className={`min-w-0 flex-1 pr-3 wrap-anywhere whitespace-pre-wrap ${isError ? "font-medium text-bad" : isTraceLine(text) ? "text-soft" : ""}`}
      >
        {highlight(text.slice(0, MAX_LENGTH), search)}
        {text === "Error: release: not found" && (
          <span className="font-sans text-soft select-none"> (harmless: nothing is installed yet)</span>
        )}
        {text.length > MAX_LENGTH && "… (cut; download the log for the rest)"}
      </span>
    </div>
  );
}
