import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { json } from "node:stream/consumers";
import { startFaultProxy } from "@/e2e/faults/proxy";
import { type ControlPlane, paths } from "@/e2e/sandbox";
import { runRefloat } from "@/e2e/support/cli";
import { medianTime } from "./timing";

/** Times `refloat check` and its peers, each as a whole process. */

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

export interface Expected {
  stuck: number;
  healthy: number;
  /** The cause that every stuck chart must have. */
  code?: string;
}

/** A fast wrong answer must not count. */
async function check(args: string[], { stuck, healthy, code = "image-not-found" }: Expected): Promise<void> {
  const { stdout, stderr } = await runRefloat(["check", "--json", ...args]);
  const { subjects } = JSON.parse(stdout || '{"subjects":[]}') as {
    subjects: { state: string; findings: { code: string }[] }[];
  };
  const found = [
    subjects.filter(({ findings }) => findings[0]?.code === code).length,
    subjects.filter(({ state }) => state === "healthy").length,
  ];
  if (found.join() !== [stuck, healthy].join())
    throw new Error(`Expected ${stuck} stuck and ${healthy} healthy, and got ${found.join(" and ")}. ${stderr}`);
}

export function timeCheck(kubeconfig: string, expected: Expected, ...args: string[]): Promise<number> {
  return medianTime(5, () => check(["--kubeconfig", kubeconfig, ...args], expected));
}

/** How many requests one check makes, and the most reads of evidence that were open at once. */
export async function countRequests(plane: ControlPlane, expected: Expected): Promise<[total: number, atOnce: number]> {
  const proxy = await startFaultProxy(plane);
  let atOnce = 0;
  proxy.fault = () => {
    const open = proxy.seen.filter(({ isOpen, url }) => isOpen && url.pathname.includes("/namespaces/"));
    atOnce = Math.max(atOnce, open.length);
  };
  await check(["--kubeconfig", proxy.kubeconfig], expected).finally(proxy.close);
  return [proxy.seen.length, atOnce];
}

async function plainLists({ server, caPem, adminToken }: ControlPlane): Promise<void> {
  const list = async (path: string, accept = "application/json"): Promise<unknown> => {
    const headers = { accept, authorization: `Bearer ${adminToken}` };
    const [response] = await once(get(server + path, { ca: caPem, agent: false, headers }), "response");
    return json(response as IncomingMessage);
  };
  await Promise.all([
    ...[paths.helmCharts(), paths.jobs(), paths.pods(), paths.deployments()].map((path) => list(path)),
    list(`${paths.secrets()}?labelSelector=owner%3Dhelm`, METADATA_ONLY),
  ]);
}

export async function timePeers(
  plane: ControlPlane,
  runs: number,
): Promise<Record<"lists" | "kubectl" | "helm", number>> {
  const peer = (name: "kubectl" | "helm", args: string): Promise<number> =>
    medianTime(runs, async () => {
      const { code, stderr } = await plane[name](args.split(" "));
      if (code !== 0) throw new Error(`${name} failed: ${stderr}`);
    });
  return {
    lists: await medianTime(runs, () => plainLists(plane)),
    kubectl: await peer("kubectl", "get helmcharts,jobs,pods,deployments -A -o json"),
    helm: await peer("helm", "list -A"),
  };
}
