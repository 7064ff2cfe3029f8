import {
  chart,
  failing,
  failingRepo,
  named,
  nodeWithoutCni,
  ofRelease,
  POD,
  testRule,
  unready,
  workload,
} from "@/fixtures";
import { apiUnreachable } from "./api-unreachable";

const VERSION = 'Get "https://10.43.0.1:443/version":';
const cutOff = failing(`Kubernetes cluster unreachable: ${VERSION} dial tcp 10.43.0.1:443: i/o timeout`);
const sourceless = named("flannel", { chart: null });

testRule(apiUnreachable, {
  fires: {
    "a download whose failure an earlier call explains": [
      failing(
        `Error: Kubernetes cluster unreachable: ${VERSION} dial tcp 10.43.0.1:443: i/o timeout\n+ helm install\nError: failed to download "https://10.43.0.1:443/static/web.tgz"`,
      ),
      "cannot reach the API server",
    ],
    "Helm 3": [
      failing(`Kubernetes cluster unreachable: ${VERSION} dial tcp 10.43.0.1:443: i/o timeout`),
      "Pods on server-1",
    ],
    "Helm 4 in a bootstrap pod": [
      failing(
        'cluster reachability check failed: kubernetes cluster unreachable: Get "https://127.0.0.1:6443/version": connection refused',
        chart({ bootstrap: true }),
      ),
      "API server",
      { mentions: "127.0.0.1 on its own node" },
    ],
    "a Ready node, beside a CNI that never installed": [[cutOff, sourceless], "API server"],
    "a node that has lost its network": [
      [cutOff, sourceless, nodeWithoutCni()],
      "API server",
      { blockedBy: "flannel" },
    ],
    "a Ready node whose CNI pod crashes": [
      [
        cutOff,
        unready("DaemonSet", POD.crashing(), 3, named("cilium")),
        workload("DaemonSet", "cilium", false, ofRelease("cilium"), {
          spec: { template: { spec: { volumes: [{ hostPath: { path: "/etc/cni/net.d" } }] } } },
        }),
      ],
      "API server",
      { blockedBy: "cilium" },
    ],
    "a proxy": [
      failing(`Kubernetes cluster unreachable: ${VERSION} Forbidden`),
      "API server",
      { mentions: "keeps the service network out of the proxy by itself" },
    ],
    "a packaged chart over IPv6": [
      failing(
        'Get "https://[fd00::1]:443/static/charts/web.tgz": dial tcp [fd00::1]:443: i/o timeout',
        chart({ repo: null, chart: "https://%{KUBERNETES_API}%/static/charts/web.tgz" }),
      ),
      "API server",
    ],
  },
  silent: {
    "a repository at an IP address": [
      failingRepo('Get "https://192.0.2.1/api/v1/index.yaml": dial tcp 192.0.2.1:443: i/o timeout'),
      "repo-unreachable",
    ],
    "a hook that outlasts the timeout": [
      failing('failed post-install: Get "https://10.43.0.1:443/apis/batch/v1/jobs": context deadline exceeded'),
      "hook-failed",
    ],
  },
});
