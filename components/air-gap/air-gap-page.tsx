"use client";

import { POLL, useView } from "@/components/data/queries";
import { useUrlState } from "@/components/data/url-state";
import { Page, Tabs } from "@/components/ui/layout";
import { Loaded } from "@/components/ui/loaded";
import { Activity, type ReactNode, useState } from "react";
import { Builder } from "./builder";
import { ChartList } from "./chart-list";
import { Checker } from "./checker";
import { ImageList } from "./image-list";

const TABS: [string, string][] = [
  ["", "Images"],
  ["charts", "Charts"],
  ["build", "Build a file"],
  ["check", "Check a file"],
];

export function AirGapPage(): ReactNode {
  const [wanted, setTab] = useUrlState("tab");
  const tab = TABS.some(([id]) => id === wanted) ? wanted : "";
  // The builder merges into the same file that the checker checks.
  const [pasted, setPasted] = useState("");
  return (
    <Page
      title="Air gap"
      intro="What the addons need from outside, and the registries.yaml that points nodes at a mirror."
    >
      <Tabs label="Views of the air gap" tabs={TABS} current={tab} onSelect={setTab} />
      <Loaded query={useView("/air-gap", POLL)} what="Reading every release">
        {(view) => (
          <>
            {tab === "" && <ImageList view={view} onBuild={() => setTab("build")} />}
            {tab === "charts" && <ChartList charts={view.charts} />}
            {tab === "check" && <Checker view={view} text={pasted} onChange={setPasted} />}
            {/* Keeps the form while another tab is open. */}
            <Activity mode={tab === "build" ? "visible" : "hidden"}>
              <Builder view={view} original={pasted} onOriginal={setPasted} />
            </Activity>
          </>
        )}
      </Loaded>
    </Page>
  );
}
