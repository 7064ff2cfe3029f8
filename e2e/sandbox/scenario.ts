import { declarationOf, manifestOf } from "@/e2e/support/manifests";
import { stringify } from "yaml";
import { installPod, isInstalled, paths, releaseStatus, type Sandbox, waitFor, waitingReason } from "./index";
import { joinAgentWithoutNetwork, NODE_PATH } from "./node/registration";

const TIMEOUT_MS = 120_000;

const UNFILLED_TEMPLATE = `apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: logging
  namespace: kube-system
spec:
  chart: {{ CHART_HOST }}/logging.tgz
`;

/**
 * Fills a sandbox of the new generation, with a working network, with a few sound subjects and a spread of broken
 * ones. Resolves when each has reached the state that it stays in.
 */
export async function seedBrokenCharts(sandbox: Sandbox): Promise<void> {
  const { api, charts, deploy, addChart } = sandbox;
  const web = { repo: charts.url, chart: "web", targetNamespace: "apps" };
  const installed = (name: string): Promise<unknown> =>
    waitFor(`${name} to be installed`, () => isInstalled(api, name), TIMEOUT_MS);
  const waiting = (name: string, reason = "CrashLoopBackOff"): Promise<unknown> =>
    waitFor(`${name} to be in ${reason}`, async () => (await waitingReason(api, name)) === reason, TIMEOUT_MS);

  // Sound: a packaged chart with its override, and one made through the API.
  await deploy.write(
    "ingress-config.yaml",
    manifestOf("HelmChartConfig", "ingress", { valuesContent: "replicas: 2\n" }),
  );
  const chartContent = charts.archive("ingress").toString("base64");
  await deploy.write("ingress.yaml", manifestOf("HelmChart", "ingress", { chartContent }));
  await addChart("shop", { ...web, version: "1.1.0", set: { "auth.password": "demo-shop-password" } });

  // Sound for now; its upgrade fails below.
  await addChart("billing", { ...web, failurePolicy: "abort" });

  // Never gets as far as a Job.
  await deploy.write("logging.yaml", UNFILLED_TEMPLATE);
  await addChart("metrics", { targetNamespace: "apps", valuesContent: "replicas: 2\n" });

  // The install pod fails.
  await addChart("backup", { ...web, jobImage: "unreachable.example.test/rancher/klipper-helm:v0.13.3-build20260727" });
  await addChart("vault", { ...web, repo: charts.tlsUrl });
  await addChart("wiki", { ...web, version: "9.9.9" });
  await addChart("reports", { ...web, targetNamespace: "reports" });
  await api.create(paths.configMaps("apps"), { metadata: { name: "auditor" }, data: { message: "hello" } });
  await addChart("auditor", { ...web, chart: "rbac" });

  // Installs, but not as its author meant.
  await addChart("blog", { ...web, valuesContent: "replica: 3\n" });
  await api.create(
    paths.helmChartConfigs("kube-system"),
    declarationOf("HelmChartConfig", "shops", { valuesContent: "replicas: 2\n" }),
  );

  await installed("billing");
  await api.patch(paths.helmCharts("kube-system", "billing"), { spec: { valuesContent: "component: worker\n" } });
  await waitFor(
    "billing to wait for its operator",
    async () => {
      const [container] = (await installPod(api, "billing"))?.status?.containerStatuses ?? [];
      const aborted = container?.lastState?.terminated?.message?.includes("failure policy is 'abort'");
      return aborted && (await releaseStatus(api, "billing")) === "failed";
    },
    TIMEOUT_MS,
  );
  for (const name of ["ingress", "shop", "blog"]) await installed(name);
  for (const name of ["vault", "wiki", "reports", "auditor"]) await waiting(name);
  await waiting("backup", "ImagePullBackOff");
}

export const COREFILE = `.:53 {
    kubernetes cluster.local in-addr.arpa ip6.arpa
    hosts /etc/coredns/NodeHosts {
        fallthrough
    }
    import /etc/coredns/custom/*.override
    forward . /etc/resolv.conf
}
import /etc/coredns/custom/*.server
`;

/** The part of k3s's packaged CoreDNS that loads host entries. The sandbox's node resolves names from those. */
export async function addCoreDns({ deploy }: Sandbox): Promise<void> {
  const metadata = { name: "coredns", namespace: "kube-system" };
  const data = { Corefile: COREFILE, NodeHosts: "127.0.0.1 server-1\n" };
  await deploy.write("coredns.yaml", stringify({ apiVersion: "v1", kind: "ConfigMap", metadata, data }));
}

export const UNKNOWN_HOST = "charts.example.test";

/** The broken charts, and one more whose repository's name needs a host entry for 127.0.0.1. */
export async function seedForPeople(sandbox: Sandbox): Promise<void> {
  await addCoreDns(sandbox);
  const repo = sandbox.charts.url.replace("127.0.0.1", UNKNOWN_HOST);
  await sandbox.addChart("tickets", { repo, chart: "web", targetNamespace: "apps" });
  await seedBrokenCharts(sandbox);
  await waitFor(
    "tickets to fail",
    async () => (await waitingReason(sandbox.api, "tickets")) === "CrashLoopBackOff",
    TIMEOUT_MS,
  );
}

/**
 * Leaves ordinary pods only an agent that has no network yet, and adds a CNI chart that lacks bootstrap and a chart that
 * waits for it. Nothing more installs after this, so it is for recordings.
 */
export async function addNetworkDeadlock({ api, charts, addChart }: Sandbox): Promise<void> {
  await api.patch(NODE_PATH, {
    spec: { taints: [{ key: "CriticalAddonsOnly", value: "true", effect: "NoSchedule" }] },
  });
  await joinAgentWithoutNetwork(api, "agent-1");
  await addChart("canal", { chartContent: charts.archive("canal").toString("base64") });
  await addChart("portal", { repo: charts.url, chart: "web", targetNamespace: "apps" });
  for (const name of ["canal", "portal"]) {
    const isRefused = async (): Promise<unknown> =>
      (await installPod(api, name))?.status?.conditions?.some(({ reason }) => reason === "Unschedulable");
    await waitFor(`${name} to find no node`, isRefused, TIMEOUT_MS);
  }
}
