import { saveFile } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { SearchBox } from "@/components/ui/field";
import { Loading } from "@/components/ui/loaded";
import { FailureNotice } from "@/components/ui/notice";
import { digestLog } from "@/lib/diagnose/log-digest";
import { countOf } from "@/lib/kube/text";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight, ChevronUp, Download } from "lucide-react";
import { type ReactNode, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import { foldLog, matchingLines } from "./fold";
import { LogLine } from "./log-line";
import { useLog } from "./use-log";

interface Props {
  url: string;
  /** The page of this very attempt, for links to its lines. */
  address: string;
  /** False where the address bar names a line of another log. */
  isLinked: boolean;
  version: string;
  fileName: string;
  isRunning: boolean;
}

function linkedLine(): number | undefined {
  const number = Number(/^#L(\d+)$/.exec(window.location.hash)?.[1]);
  return number ? number - 1 : undefined;
}

export function LogViewer({ url, address, isLinked, version, fileName, isRunning }: Props): ReactNode {
  const { lines, isDone, error } = useLog(url, version);
  const [typed, setTyped] = useState("");
  const search = useDeferredValue(typed);
  const [opened, setOpened] = useState<ReadonlySet<number> | "all">(new Set());
  const [selected, setSelected] = useState(() => (isLinked ? linkedLine() : undefined));
  const [isFollowing, setFollowing] = useState(selected === undefined);

  const failure = useMemo(() => digestLog(lines).error, [lines]);
  const matches = useMemo(() => matchingLines(lines, search), [lines, search]);
  const errorLines = failure && { from: failure.line - 1, to: failure.line - 1 + failure.text.split("\n").length };
  // The line that matters: the one asked for, the first match, the error, or else the end.
  const current = selected ?? matches[0] ?? (isDone || !isFollowing ? errorLines?.from : undefined);
  const rows = useMemo(
    () => foldLog(lines, opened, new Set([...matches, selected ?? -1])),
    [lines, opened, matches, selected],
  );

  const scroller = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- The React Compiler is not used.
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => 24,
    overscan: 20,
    useFlushSync: false,
  });
  const currentRow = current === undefined ? -1 : rows.findIndex(({ index }) => index === current);
  const target = currentRow === -1 && isFollowing ? rows.length - 1 : currentRow;
  const scrollKey = currentRow === -1 ? `end ${target}` : `line ${current}`;
  const scrolledTo = useRef("");
  useEffect(() => {
    // Opening a fold moves the current line's row, which is no reason to jump back to it.
    if (target === -1 || scrolledTo.current === scrollKey) return;
    scrolledTo.current = scrollKey;
    virtualizer.scrollToIndex(target, { align: "center" });
  }, [target, scrollKey, virtualizer]);

  const position = current === undefined ? -1 : matches.indexOf(current);
  const step = (by: number): void => setSelected(matches.at((position + by) % matches.length));
  return (
    <div className="space-y-2">
      <div className="flex flex-wrap items-center gap-2">
        <SearchBox
          label="Search, folded lines too"
          value={typed}
          onChange={(text) => (setTyped(text), setSelected(undefined), setFollowing(false))}
          onKeyDown={({ key, shiftKey }) => key === "Enter" && step(shiftKey ? -1 : 1)}
        />
        {search && (
          <>
            <span role="status" className="text-soft tabular-nums">
              {matches.length > 0 ? `${position + 1} of ${matches.length}` : "No match"}
            </span>
            <Button
              icon={ChevronUp}
              aria-label="Previous match"
              disabled={matches.length === 0}
              onClick={() => step(-1)}
            />
            <Button
              icon={ChevronDown}
              aria-label="Next match"
              disabled={matches.length === 0}
              onClick={() => step(1)}
            />
          </>
        )}
        <Button aria-pressed={opened === "all"} onClick={() => setOpened(opened === "all" ? new Set() : "all")}>
          Shell trace
        </Button>
        {isRunning && (
          <Button
            aria-pressed={isFollowing}
            onClick={() => (setFollowing(!isFollowing), setSelected(undefined), setTyped(""))}
          >
            Follow
          </Button>
        )}
        <Button
          icon={Download}
          disabled={lines.length === 0}
          onClick={() => saveFile(fileName, `${lines.join("\n")}\n`)}
        >
          Download
        </Button>
      </div>
      {error !== undefined && <FailureNotice error={error} />}
      <div
        ref={scroller}
        role="region"
        aria-label="Log"
        tabIndex={0}
        onWheel={({ deltaY }) => deltaY < 0 && setFollowing(false)}
        className="h-[max(20rem,calc(100vh-23rem))] overflow-y-auto card py-1 font-mono text-xs leading-6"
      >
        {lines.length === 0 &&
          (isDone ? (
            error === undefined && <p className="p-4 font-sans text-sm text-soft">The log is empty.</p>
          ) : (
            <Loading what="Waiting for output" />
          ))}
        <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index: row, start }) => {
            const { index = 0, folded } = rows[row] ?? {};
            return (
              <div
                key={index}
                ref={virtualizer.measureElement}
                data-index={row}
                className="absolute inset-x-0 top-0"
                style={{ transform: `translateY(${start}px)` }}
              >
                {folded ? (
                  <button
                    type="button"
                    aria-expanded={false}
                    onClick={() => opened !== "all" && (setFollowing(false), setOpened(new Set([...opened, index])))}
                    className="flex w-full items-center gap-1 pl-10 text-soft -outline-offset-2 hover:bg-sunken"
                  >
                    <ChevronRight aria-hidden className="size-3.5" />
                    {countOf(folded, "line")} of shell trace
                  </button>
                ) : (
                  <LogLine
                    number={index + 1}
                    href={`${address}#L${index + 1}`}
                    text={lines[index] ?? ""}
                    search={search}
                    isError={Boolean(errorLines && index >= errorLines.from && index < errorLines.to)}
                    isCurrent={index === current}
                    onSelect={() => setSelected(index)}
                  />
                )}
              </div>
            );
          })}
        </div>
      </div>
      <p className="text-xs text-soft">{countOf(lines.length, "line")}. Secrets are masked, in the download too.</p>
    </div>
  );
}
