import { sh } from "@/lib/kube/text";
import type { Step } from "@/lib/site/step";
import { toYaml } from "@/lib/yaml/write";
import { checkedEntries, formatEntry, formatHosts, type HostEntry } from "./entries";

export const CLUSTER_HOSTS_SCOPE =
  "CoreDNS entries help normal install pods only. Image pulls and bootstrap Jobs use the node's own resolver.";

export interface NodeHosts {
  lines: string;
  cloudInit: string;
  steps: Step[];
}

/** The same entries for the nodes themselves. */
export function nodeHostsOf(wanted: readonly HostEntry[]): NodeHosts {
  const entries = checkedEntries(wanted);
  const lines = formatHosts(entries);
  // bootcmd runs at every boot, so each command first looks for its line.
  const bootcmd = entries
    .map(formatEntry)
    .map((line) => sh`grep -qxF ${line} /etc/hosts || echo ${line} >> /etc/hosts`);
  const cloudInit = `#cloud-config\n${toYaml({ bootcmd })}`;
  const steps = [
    { text: "Add these lines to /etc/hosts on every node. No restart is needed.", snippet: lines },
    { text: "For nodes yet to be made, add this to their cloud-init user data.", snippet: cloudInit },
    {
      text: "Where manage_etc_hosts is true, cloud-init rewrites /etc/hosts. Add the lines to its template in /etc/cloud/templates.",
    },
  ];
  return { lines, cloudInit, steps };
}
