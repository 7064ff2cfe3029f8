import { STATES } from "@/lib/diagnose/finding";
import { SUBJECTS } from "@/lib/kube/subject-kinds";
import type { Row } from "@/lib/server/rows";

/** The filters that the URL's `only` can name. */
export const TRAITS = {
  "no-source": { label: "No source", test: (row: Row) => row.source === "none" },
  bootstrap: { label: "Bootstrap", test: (row: Row) => row.bootstrap === true },
  "no-bootstrap": { label: "No bootstrap", test: (row: Row) => row.bootstrap === false },
  unscheduled: { label: "Not scheduled", test: (row: Row) => row.pod === "unscheduled" },
  "reinstall-risk": { label: "Reinstall risk", test: (row: Row) => row.risk !== undefined },
};
export type Trait = keyof typeof TRAITS;

export interface Filter {
  search: string;
  state: string;
  kind: string;
  only: string;
}

export function matchesSearch({ name, namespace, kind, cause, code }: Row, search: string): boolean {
  const text = `${namespace}/${name} ${kind} ${cause ?? ""} ${code ?? ""}`.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

export function matchesFilter(row: Row, { search, state, kind, only }: Filter): boolean {
  return (
    (!state || row.state === state) &&
    (!kind || row.kind === kind) &&
    (!Object.hasOwn(TRAITS, only) || TRAITS[only as Trait].test(row)) &&
    (!search || matchesSearch(row, search))
  );
}

export function byUrgency(a: Row, b: Row): number {
  const byName = a.name === b.name ? 0 : a.name < b.name ? -1 : 1;
  return STATES.indexOf(a.state) - STATES.indexOf(b.state) || byName || SUBJECTS[a.kind].rank - SUBJECTS[b.kind].rank;
}
