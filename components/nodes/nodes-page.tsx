"use client";

import { useUrlState } from "@/components/data/url-state";
import { Page, Tabs } from "@/components/ui/layout";
import { Activity, type ReactNode } from "react";
import { KubeletSettings } from "./kubelet-settings";
import { NodeList } from "./node-list";

export function NodesPage(): ReactNode {
  const [wanted, setTab] = useUrlState("tab");
  const tab = wanted === "kubelet" ? wanted : "";
  return (
    <Page title="Nodes" intro="Where install pods can run, and whether each node's settings took effect.">
      <Tabs
        label="Views of the nodes"
        tabs={[
          ["", "State and arguments"],
          ["kubelet", "Kubelet settings"],
        ]}
        current={tab}
        onSelect={setTab}
      />
      {tab === "" && <NodeList />}
      {/* Keeps the pasted file and the readings while the other tab is open. */}
      <Activity mode={tab === "kubelet" ? "visible" : "hidden"}>
        <KubeletSettings />
      </Activity>
    </Page>
  );
}
