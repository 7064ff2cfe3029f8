import type { Timing } from "@/lib/cluster/feed";
import { findKubeconfigs, listContexts } from "@/lib/cluster/kubeconfig";
import { LiveSource } from "@/lib/cluster/live";
import { parseServerAddress } from "@/lib/cluster/server-files/address";
import { withServers } from "@/lib/cluster/server-files/servers";
import { SnapshotSource } from "@/lib/cluster/snapshot/source";
import { Failure } from "@/lib/kube/failure";
import { Inspector } from "./inspector";

/** Which cluster or snapshot to read, as the command line gives it. */
export interface Target {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  snapshot?: string;
  serverFiles?: string[];
}

export function kubeconfigsOf(target: Target): string[] {
  const kubeconfigs = findKubeconfigs(target.kubeconfig);
  if (kubeconfigs.length > 0) return kubeconfigs;
  throw new Failure("not-found", "No kubeconfig was found.", {
    cure: "Name one with --kubeconfig or KUBECONFIG, or open a saved cluster with --snapshot.",
  });
}

/** Throws a Failure if the kubeconfig or snapshot cannot be read. A cluster that does not answer shows in the status. */
export function openInspector(
  target: Target,
  { watch, timing }: { watch: boolean; timing?: Partial<Timing> },
): Inspector {
  const { namespace, snapshot } = target;
  const addresses = target.serverFiles?.map(parseServerAddress);
  if (snapshot) return new Inspector(withServers(SnapshotSource.open(snapshot), addresses), namespace);
  const kubeconfigs = kubeconfigsOf(target);
  const context = target.context ?? listContexts(kubeconfigs).current;
  const source = new LiveSource({ name: context, access: { kubeconfigs, context }, watch, namespace, timing });
  return new Inspector(withServers(source, addresses, watch), namespace);
}
