"use client";

import { usePostedView, useView } from "@/components/data/queries";
import { useUrlState } from "@/components/data/url-state";
import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { Page } from "@/components/ui/layout";
import { Empty, Loaded } from "@/components/ui/loaded";
import type { TargetChoices } from "@/lib/upgrade/target";
import { type ReactNode, useState } from "react";
import { ChartsField } from "./charts-field";
import { Checklist } from "./checklist";

function Upgrade({ choices: { from, planned, suggested } }: { choices: TargetChoices }): ReactNode {
  const [asked, setAsked] = useUrlState("to");
  const [charts, setCharts] = useUrlState("charts");
  const [typed, setTyped] = useState(asked || planned || "");
  const hasTarget = Boolean(asked || planned);
  // Each check starts Helm, so none is made unasked.
  const query = usePostedView(
    "/upgrade",
    { to: asked, charts },
    { enabled: hasTarget, refetchOnWindowFocus: false, refetchOnReconnect: false },
  );
  const check = (version: string): void => {
    setTyped(version);
    if (version === (asked || planned)) void query.refetch();
    else setAsked(version);
  };
  return (
    <>
      <div className="grid gap-x-8 gap-y-4 card p-4 md:grid-cols-2">
        <form className="space-y-2" onSubmit={(event) => (event.preventDefault(), check(typed.trim()))}>
          <div className="flex items-end gap-2">
            <div className="min-w-0 flex-1">
              <TextField
                label={from ? `From ${from} to` : "To version"}
                placeholder={suggested.at(-1)}
                value={typed}
                onChange={setTyped}
              />
            </div>
            <Button type="submit" look={hasTarget ? "plain" : "primary"} disabled={!typed.trim() || query.isFetching}>
              {query.isFetching ? "Checking…" : "Check"}
            </Button>
          </div>
          {suggested.length > 0 && (
            <p className="flex flex-wrap gap-x-3 text-xs text-soft">
              The newest that Refloat knows:
              {suggested.map((version) => (
                <button key={version} type="button" className="link font-mono" onClick={() => check(version)}>
                  {version}
                </button>
              ))}
            </p>
          )}
        </form>
        <ChartsField isGiven={Boolean(charts)} onChange={setCharts} />
      </div>
      {hasTarget ? (
        <Loaded query={query} what={charts ? "Rehearsing the new charts" : "Checking"}>
          {(view) => <Checklist view={view} onApplied={() => void query.refetch()} />}
        </Loaded>
      ) : (
        <Empty title="Name the version that you will upgrade to">No system-upgrade-controller Plan gives one.</Empty>
      )}
    </>
  );
}

export function UpgradePage(): ReactNode {
  return (
    <Page
      title="Upgrade"
      intro="An upgrade runs every chart again, with your old values, on a new controller. See what that would break. Checking changes nothing."
    >
      <Loaded query={useView("/upgrade")}>{(choices) => <Upgrade choices={choices} />}</Loaded>
    </Page>
  );
}
