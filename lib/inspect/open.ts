import type { Timing } from "@/lib/cluster/feed";
import { findKubeconfigs, listContexts } from "@/lib/cluster/kubeconfig";
import { LiveSource } from "@/lib/cluster/live";
import { parseServerAddress } from "@/lib/cluster/server-files/address";
import { withServers } from "@/lib/cluster/server-files/servers";
import { SnapshotSource } from "@/lib/cluster/snapshot/source";
import type { Source } from "@/lib/cluster/source";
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

interface OpenOptions {
  watch: boolean;
  timing?: Partial<Timing>;
}

/** Throws a Failure if the kubeconfig or snapshot cannot be read. A cluster that does not answer shows in the status. */
export function openSource(target: Target, { watch, timing }: OpenOptions): Source {
  const { namespace, snapshot } = target;
  const addresses = target.serverFiles?.map(parseServerAddress);
  if (snapshot) return withServers(SnapshotSource.open(snapshot), addresses);
  const kubeconfigs = kubeconfigsOf(target);
  const context = target.context ?? listContexts(kubeconfigs).current;
  const source = new LiveSource({ name: context, access: { kubeconfigs, context }, watch, namespace, timing });
  return withServers(source, addresses, watch);
}

export function openInspector(target: Target, options: OpenOptions & { isPatient?: boolean }): Inspector {
  return new Inspector(openSource(target, options), target.namespace, options.isPatient);
}
