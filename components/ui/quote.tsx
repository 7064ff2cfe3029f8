import type { ReactNode } from "react";

/** Something that the cluster or Helm said, under where it was read. */
export function Quote({ source, text }: { source: ReactNode; text: string }): ReactNode {
  return (
    <figure className="space-y-1">
      <figcaption className="text-xs text-soft">{source}</figcaption>
      <blockquote className="rounded-r-md border-l-2 border-edge bg-sunken px-3 py-1.5 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">
        {text}
      </blockquote>
    </figure>
  );
}
