"use client";

import { useUrlState } from "@/components/data/url-state";
import { Page } from "@/components/ui/layout";
import { Activity, type ReactNode } from "react";
import { KubeletSettings } from "./kubelet-settings";
import { NodeList } from "./node-list";

export function NodesPage(): ReactNode {
  const isKubelet = useUrlState("tab")[0] === "kubelet";
  return (
    <Page
      title={isKubelet ? "Kubelet settings" : "Nodes"}
      intro={
        isKubelet
          ? "Whether each node's settings took effect."
          : "Where install pods can run, and how each node was started."
      }
    >
      {!isKubelet && <NodeList />}
      {/* Keeps the pasted file and the readings while the other view is open. */}
      <Activity mode={isKubelet ? "visible" : "hidden"}>
        <KubeletSettings />
      </Activity>
    </Page>
  );
}
