import { usePostedView } from "@/components/data/queries";
import { useDebounced } from "@/components/data/time";
import { Button } from "@/components/ui/button";
import { Select } from "@/components/ui/field";
import { StateBadge } from "@/components/ui/state";
import { isFetchable, SOURCE_FIELDS } from "@/lib/helm/fetchable";
import { getIn, isMap } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import type { ChartLookupView } from "@/lib/server/views/chart-lookup";
import { type ReactNode, useState } from "react";

/** Under `--fetch-charts`, what the repository says of the chart that the text names. */

export interface Lookup {
  view?: ChartLookupView;
  error?: Error | null;
  isFetching?: boolean;
  /** Set while a login is waiting for leave to be sent to this address. */
  allow?(): void;
}

const TYPING_PAUSE = 800;

export function useChartLookup(object: JsonMap | undefined): Lookup {
  const given = object?.kind === "HelmChart" && isMap(object.spec) && !object.spec.chartContent ? object.spec : {};
  const picked = Object.fromEntries(SOURCE_FIELDS.map((field) => [field, given[field]]));
  const namespace = getIn(object, ["metadata", "namespace"]);
  const body = JSON.parse(useDebounced(JSON.stringify({ namespace, spec: picked }), TYPING_PAUSE)) as { spec: JsonMap };
  const { repo, chart, authSecret, dockerRegistrySecret } = body.spec;
  const address = `${repo ?? ""} ${chart ?? ""}`;
  const [allowed, setAllowed] = useState<string>();
  // Half an address, in the middle of typing, is someone else's.
  const needsLeave = Boolean(authSecret ?? dockerRegistrySecret ?? /[@?]/.exec(address)) && allowed !== address;
  const isPossible = typeof chart === "string" && isFetchable({ spec: body.spec });
  const { data, error, isFetching } = usePostedView("/editor/chart", body, {
    enabled: isPossible && !needsLeave,
    staleTime: Infinity,
  });
  return { view: data, error, isFetching, allow: isPossible && needsLeave ? () => setAllowed(address) : undefined };
}

export function ChartLookup({
  lookup: { view, error, isFetching, allow },
  onChoose,
}: {
  lookup: Lookup;
  onChoose(version: string): void;
}): ReactNode {
  const problem = error?.message ?? view?.problem;
  return (
    <div className="space-y-2 pb-2 empty:hidden">
      {allow && <Button onClick={allow}>Ask the repository, with the login</Button>}
      {isFetching && <StateBadge state="working">Asking the repository…</StateBadge>}
      {problem && <StateBadge state="warning">{problem}</StateBadge>}
      {view && view.versions.length > 0 && (
        <Select
          label="Versions in the repository"
          help={view.origin && `Values are completed from ${view.origin}.`}
          value=""
          onChange={onChoose}
        >
          <option value="">Choose one</option>
          {view.versions.map((version) => (
            <option key={version}>{version}</option>
          ))}
        </Select>
      )}
    </div>
  );
}
