import { subjectPath } from "@/components/data/api";
import { useClusterNow } from "@/components/data/time";
import { Link } from "@/components/ui/link";
import { StateBadge } from "@/components/ui/state";
import { keyOf } from "@/lib/kube/refs";
import { formatAge } from "@/lib/kube/time";
import type { Row } from "@/lib/server/rows";
import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { memo, type ReactNode, useLayoutEffect, useRef, useState } from "react";

/** Up to this many rows are all in the page, so that the browser's own search finds them. More would make typing lag. */
const VIRTUAL_FROM = 50;
const WIDE = "max-lg:hidden";
const SOURCES = {
  inline: "Inline",
  oci: "OCI",
  url: "URL",
  repo: "Repository",
  "name-only": "Name only",
  none: "No source",
};
const PODS = {
  unscheduled: "Not scheduled",
  starting: "Starting",
  running: "Running",
  failing: "Failing",
  completed: "Completed",
};

function Cell({ text, isBad }: { text?: string; isBad?: boolean }): ReactNode {
  return <td className={`${WIDE} ${isBad ? "font-medium text-bad" : "text-soft"}`}>{text}</td>;
}

interface RowProps {
  row: Row;
  index: number;
  age: string;
  showsRisk: boolean;
  measure?(element: HTMLElement | null): void;
}

const SubjectRow = memo(function SubjectRow({ row, index, age, showsRisk, measure }: RowProps): ReactNode {
  const cause = showsRisk ? row.risk : row.cause;
  return (
    <tr ref={measure} data-index={index} aria-rowindex={index + 2} className="hover:bg-sunken">
      <th scope="row">
        <Link href={subjectPath(row)} className="scroll-mt-12 font-medium wrap-anywhere hover:underline">
          {row.name}
        </Link>
        <p className="text-xs text-soft">
          {row.kind}
          {row.namespace && row.namespace !== "kube-system" && ` in ${row.namespace}`}
        </p>
        <p className="mt-0.5 sm:hidden">{cause}</p>
      </th>
      <td>
        <StateBadge state={row.state} />
      </td>
      <td className="max-sm:hidden">{cause}</td>
      <Cell text={row.source && SOURCES[row.source]} isBad={row.source === "none"} />
      <Cell
        text={row.bootstrap === undefined ? undefined : row.bootstrap ? "Yes" : "No"}
        isBad={row.code === "bootstrap-missing"}
      />
      <Cell text={row.pod && PODS[row.pod]} isBad={row.pod === "unscheduled" || row.pod === "failing"} />
      <Cell text={row.release && `${row.release} #${row.revision}`} isBad={row.release === "failed"} />
      <td className="text-soft max-xl:hidden">{age}</td>
    </tr>
  );
});

const COLUMNS = [
  ["Name", "sm:w-36 xl:w-48"],
  ["State", "w-28"],
  ["Cause", "max-sm:hidden"],
  ["Source", `w-26 ${WIDE}`],
  ["Bootstrap", `w-22 ${WIDE}`],
  ["Install pod", `w-32 ${WIDE}`],
  ["Release", `w-30 ${WIDE}`],
  ["Age", "w-15 max-xl:hidden"],
];

export const SubjectTable = memo(function SubjectTable({
  rows,
  showsRisk,
}: {
  rows: Row[];
  showsRisk: boolean;
}): ReactNode {
  const now = useClusterNow();
  const body = useRef<HTMLTableSectionElement>(null);
  const [top, setTop] = useState(0);
  const isVirtual = rows.length > VIRTUAL_FROM;
  const virtualizer = useWindowVirtualizer({
    count: rows.length,
    estimateSize: () => 53,
    overscan: 6,
    scrollMargin: top,
    enabled: isVirtual,
    useFlushSync: false,
  });
  useLayoutEffect(() => {
    // Whatever grows above the table also changes the page's height.
    const observer = new ResizeObserver(() =>
      setTop(Math.round((body.current?.getBoundingClientRect().top ?? 0) + window.scrollY)),
    );
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);

  const items = virtualizer.getVirtualItems();
  const indexes = isVirtual ? items.map(({ index }) => index) : rows.keys();
  const [above, below] = [
    (items[0]?.start ?? top) - top,
    virtualizer.getTotalSize() - ((items.at(-1)?.end ?? top) - top),
  ];
  return (
    <div className="overflow-clip card">
      <table aria-label="Addons" aria-rowcount={rows.length + 1} className="data-table table-fixed">
        <thead className="sticky top-0 bg-card shadow-[0_1px_var(--color-line)]">
          <tr>
            {COLUMNS.map(([label, className]) => (
              <th key={label} scope="col" className={className}>
                {label === "Cause" && showsRisk ? "At risk" : label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody ref={body}>
          {isVirtual && <tr aria-hidden style={{ height: above }} />}
          {[...indexes].map((index) => {
            const row = rows[index];
            const age = row?.createdAt ? formatAge(now - row.createdAt) : "";
            return (
              row && (
                <SubjectRow
                  key={keyOf(row)}
                  {...{ row, index, age, showsRisk }}
                  measure={isVirtual ? virtualizer.measureElement : undefined}
                />
              )
            );
          })}
          {isVirtual && <tr aria-hidden style={{ height: below }} />}
        </tbody>
      </table>
    </div>
  );
});
