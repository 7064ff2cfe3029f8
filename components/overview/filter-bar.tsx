import { Button } from "@/components/ui/button";
import { SearchBox } from "@/components/ui/field";
import { STATE_LOOKS, StateIcon } from "@/components/ui/state";
import { STATES } from "@/lib/diagnose/finding";
import { isApiSubjectKind } from "@/lib/kube/kinds";
import { SUBJECT_KINDS } from "@/lib/kube/subject-kinds";
import type { Row } from "@/lib/server/rows";
import type { ReactNode } from "react";
import { type Filter, TRAITS } from "./filters";

interface Props {
  subjects: Row[];
  filter: Filter;
  onChange(change: Partial<Filter>): void;
}

export function StateCounts({ subjects, filter, onChange }: Props): ReactNode {
  return (
    <div role="group" aria-label="Filter by state" className="grid grid-cols-5 gap-1.5 sm:gap-3">
      {STATES.map((state) => {
        const count = subjects.filter((row) => row.state === state).length;
        const { label, colour } = STATE_LOOKS[state];
        return (
          <button
            key={state}
            type="button"
            aria-pressed={filter.state === state}
            onClick={() => onChange({ state: filter.state === state ? "" : state })}
            className="flex items-center gap-x-2 card px-1 py-2 hover:border-edge aria-pressed:border-ink aria-pressed:ring-1 max-sm:flex-col sm:px-3"
          >
            <span
              className={`text-xl font-semibold tabular-nums ${count === 0 ? "text-soft" : state === "healthy" ? "" : colour}`}
            >
              {count}
            </span>
            <span className="text-soft max-sm:text-xs">{label}</span>
            {count > 0 && <StateIcon state={state} className="ml-auto max-sm:hidden" />}
          </button>
        );
      })}
    </div>
  );
}

export function FilterBar({ subjects, filter, onChange }: Props): ReactNode {
  return (
    <div className="flex flex-wrap gap-2">
      <SearchBox label="Filter by name or cause" value={filter.search} onChange={(search) => onChange({ search })} />
      <select
        aria-label="Kind"
        className="control"
        value={filter.kind}
        onChange={({ target }) => onChange({ kind: target.value })}
      >
        <option value="">All kinds</option>
        {SUBJECT_KINDS.filter((kind) => isApiSubjectKind(kind) || subjects.some((row) => row.kind === kind)).map(
          (kind) => (
            <option key={kind}>{kind}</option>
          ),
        )}
      </select>
      {Object.entries(TRAITS).map(([trait, { label, test }]) => (
        <Button
          key={trait}
          className="font-normal"
          aria-pressed={filter.only === trait}
          onClick={() => onChange({ only: filter.only === trait ? "" : trait })}
        >
          {label}
          <span className="font-medium tabular-nums">{subjects.filter(test).length}</span>
        </Button>
      ))}
    </div>
  );
}
