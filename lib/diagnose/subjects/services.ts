import { workloadsWithRole } from "@/lib/diagnose/providers";
import type { World } from "@/lib/diagnose/world";
import { conditionOf, isTrue } from "@/lib/kube/nodes";
import { describeRef, refOf } from "@/lib/kube/refs";
import { createdAt, timeOf } from "@/lib/kube/time";
import type { ApiService, Service, Workload } from "@/lib/kube/types";
import { DEFAULT_HELM_TIMEOUT, PATIENCE, type Wait } from "./wait";

/** The last link: what a subject offers beyond its pods. `index` finds its objects. */

export const SERVICE_KINDS = ["Service", "APIService"] as const;

export function pendingBalancersOf({ view }: World, index: string): Service[] {
  // Helm's own wait asks no address of a Service that brings one.
  return view
    .find("Service", index)
    .filter(
      ({ spec, status }) =>
        spec?.type === "LoadBalancer" && !spec.externalIPs?.length && !status?.loadBalancer?.ingress?.length,
    );
}

export function unavailableApisOf({ view }: World, index: string): ApiService[] {
  return view.find("APIService", index).filter((api) => !isTrue(api, "Available"));
}

export function serviceWaitOf(world: World, index: string, workloads: readonly Workload[]): Wait | undefined {
  const readyAt = Math.max(0, ...workloads.map((one) => timeOf(conditionOf(one, "Available")?.lastTransitionTime)));
  const [[api], [service]] = [unavailableApisOf(world, index), pendingBalancersOf(world, index)];
  if (api) {
    const since = Math.max(readyAt, createdAt(api), timeOf(conditionOf(api, "Available")?.lastTransitionTime));
    return { on: "api", since, limit: PATIENCE, what: `${describeRef(refOf(api))} to be available` };
  }
  if (!service) return undefined;
  // A cloud takes minutes to make one.
  const limit = workloadsWithRole(world, "cloud").length > 0 ? DEFAULT_HELM_TIMEOUT : PATIENCE;
  const what = `${describeRef(refOf(service))} to get an address`;
  return { on: "address", since: Math.max(readyAt, createdAt(service)), limit, what };
}
