import { subjectPath } from "@/components/data/api";
import { FileLink } from "@/components/server-files/file-link";
import { Link } from "@/components/ui/link";
import { StateIcon } from "@/components/ui/state";
import type { ChainLink } from "@/lib/server/views/chain";
import { ChevronRight, CircleDashed } from "lucide-react";
import type { ReactNode } from "react";

const LOOKS = {
  ok: { state: "healthy", word: "done", box: "bg-card" },
  broken: { state: "stuck", word: "broken", box: "border-bad bg-bad-wash" },
  ailing: { state: "warning", word: "has a problem", box: "bg-card" },
  waiting: { state: "working", word: "in progress", box: "border-busy bg-busy-wash" },
  unknown: { state: "unknown", word: "not visible", box: "border-edge bg-card" },
  idle: { state: undefined, word: "", box: "border-dashed" },
} as const;

export function Chain({ links }: { links: ChainLink[] }): ReactNode {
  if (links.length === 0) return null;
  return (
    <ol aria-label="Install chain" className="grid grid-cols-2 gap-2 sm:grid-cols-3 lg:grid-cols-6 lg:gap-x-5">
      {links.map(({ name, status, detail, subject, file }, i) => {
        const { state, word, box } = LOOKS[status];
        return (
          <li
            key={name}
            aria-current={status === "broken" ? "step" : undefined}
            className={`relative min-w-0 rounded-lg border px-3 py-2 ${box}`}
          >
            {i > 0 && (
              <ChevronRight
                aria-hidden
                className="absolute top-1/2 -left-4.5 size-4 -translate-y-1/2 text-edge max-lg:hidden"
              />
            )}
            <p className="flex items-center gap-1.5 font-medium">
              {state ? <StateIcon state={state} /> : <CircleDashed aria-hidden className="size-4 text-edge" />}
              {name} <span className="sr-only">{word}</span>
            </p>
            <p className="mt-0.5 text-xs text-soft">
              {file ? (
                <FileLink to={file}>{detail}</FileLink>
              ) : subject ? (
                <Link href={subjectPath(subject)}>{detail}</Link>
              ) : (
                detail
              )}
            </p>
          </li>
        );
      })}
    </ol>
  );
}
