import {
  crashing,
  created,
  event,
  installed,
  logOf,
  MOUNTS_DATA,
  named,
  node,
  ofRelease,
  POD,
  pod,
  startedWith,
  testReason,
  troubled,
  unready,
  WEB_POD,
  workload,
} from "@/fixtures";
import { knownError } from "./known-error";

const cpu = (name: string, architecture: string) => node(name, [], { status: { nodeInfo: { architecture } } });
const onVolume = (log: string) =>
  crashing(log, { spec: MOUNTS_DATA, container: { volumeMounts: [{ name: "data", mountPath: "/data" }] } });
const NO_RANGE = 'failed to acquire lease: node "server-1" pod cidr not assigned';
const NO_MASTER = 'failed to create multus config: cannot find valid master CNI config in "/host/etc/cni/net.d"';
const ranged = (name: string, podCIDR: string) => node(name, [], { spec: { podCIDR } });

/** A sound release with this object, and a failing DaemonSet in `namespace` that was made for an Installation. */
function operated(apiVersion: string, namespace: string, owner = "default") {
  const manifest = `apiVersion: ${apiVersion}\nkind: Installation\nmetadata:\n  name: default\n`;
  const agent = pod("agent", POD.crashing(), { metadata: { namespace } });
  const ownerReferences = [{ kind: "Installation", name: owner, uid: "1" }];
  return [
    installed(undefined, { body: { manifest } }),
    workload("DaemonSet", "agent", false, created(5), { metadata: { namespace, ownerReferences } }),
    agent,
    logOf(agent, "Fatal glibc error: CPU does not support x86-64-v2"),
  ];
}

testReason(knownError, {
  fires: {
    "a missing package": [
      crashing('level=fatal msg="nsenter: failed to execute iscsiadm: No such file or directory"', {
        kind: "DaemonSet",
      }),
      "open-iscsi is not installed on server-1",
    ],
    "a flag of the user's, above a long usage text": [
      crashing(`flag provided but not defined: -zap-level\n${"  -a  on error, stop\n".repeat(60)}`, {
        overrides: { extraArgs: ["--zap-level=2"] },
      }),
      "does not know the option zap-level",
      { sets: ["extraArgs"] },
    ],
    "a flag that a pinned image lacks": [
      crashing("Error: unknown flag: --new", {
        values: { image: { tag: "v2" } },
        overrides: { image: { tag: "1.0" } },
      }),
      "option new",
      { sets: ["image.tag", "v2"] },
    ],
    "another CPU in a mixed cluster": [
      [
        crashing("exec /app: exec format error", { values: { nodeSelector: {} } }),
        cpu("server-1", "arm64"),
        cpu("agent-1", "amd64"),
      ],
      "another CPU than server-1 has (arm64)",
      { sets: ["nodeSelector", '{"kubernetes.io/arch":"amd64"}'] },
    ],
    "a volume that it may not write": [
      crashing("mkdir: cannot create directory '/data/a': Permission denied", {
        spec: MOUNTS_DATA,
        container: { volumeMounts: [{ name: "data", mountPath: "/data" }], securityContext: { runAsUser: 1001 } },
        values: { podSecurityContext: {} },
      }),
      "may not write /data/a as user 1001",
      { sets: ["podSecurityContext.fsGroup", "1001"] },
    ],
    "CRDs that were left out": [
      crashing("the server could not find the requested resource (get issuers.cert-manager.io)", {
        values: { crds: { enabled: false } },
      }),
      "issuers.cert-manager.io is not installed",
      { sets: ["crds.enabled", "true"] },
    ],
    "a workload that the chart's operator made": [operated("a.test/v1", "kube-system"), "DaemonSet agent is not ready"],
    "one of Calico's, in its own namespace": [operated("operator.tigera.io/v1", "calico-system"), "lacks x86-64-v2"],
    "BusyBox on a volume": [onVolume("touch: /data/acme.json: Permission denied"), "may not write /data/acme.json"],
    "Node.js on a volume": [onVolume("Error: EACCES: permission denied, mkdir '/data/a'"), "may not write /data/a"],
    "Python on a volume": [onVolume("PermissionError: [Errno 13] Permission denied: '/data'"), "may not write /data"],
    "a refused token, before CoreDNS says that it waits": [
      crashing('Failed to list *v1.Service: Unauthorized\n[INFO] plugin/ready: Still waiting on: "kubernetes"'),
      "refuses its token",
      { mentions: "service.key", omits: "firewall" },
    ],
    "the API server's certificate": [
      crashing("Get https://10.43.0.1:443/api/v1/services?limit=500: x509: certificate signed by unknown authority"),
      "the API server's certificate",
      { mentions: "server-ca.crt" },
    ],
    "a cluster-cidr that is used up": [
      [
        crashing(NO_RANGE),
        startedWith("server-1", "server --cluster-cidr 10.42.0.0/23"),
        ranged("a", "10.42.0.0/24"),
        ranged("b", "10.42.1.0/24"),
      ],
      "no pod range",
      { mentions: "larger cluster-cidr" },
    ],
    "no range, with room left": [
      [crashing(NO_RANGE), ranged("a", "10.42.0.0/24")],
      "no pod range",
      { omits: "larger" },
    ],
    "Multus, while the main network is down": [
      [
        crashing(NO_MASTER),
        unready("DaemonSet", POD.crashing(), 5, named("cilium")),
        workload("DaemonSet", "cilium", false, ofRelease("cilium"), created(5), {
          spec: {
            template: { spec: { hostNetwork: true, volumes: [{ name: "cni", hostPath: { path: "/etc/cni/net.d" } }] } },
          },
        }),
      ],
      "main network",
      { blockedBy: "cilium" },
    ],
    "Multus, beside k3s's flannel": [
      [crashing(NO_MASTER, { values: { confDir: "/etc/cni/net.d" } }), startedWith("server-1", "server")],
      "main network",
      { sets: ["confDir", "/var/lib/rancher/k3s/agent/etc/cni/net.d"] },
    ],
    "kube-vip's interface": [
      crashing("fatal: get eth0 failed, error: Link not found", { overrides: { env: { vip_interface: "eth0" } } }),
      "server-1 has no interface eth0",
      { sets: ["env.vip_interface", '""'] },
    ],
    "too many nginx workers": [
      crashing("[alert] 41#41: pthread_create() failed (11: Resource temporarily unavailable)", {
        values: { controller: { config: {} } },
      }),
      "a worker for each core",
      { sets: ["controller.config.worker-processes", '"4"'] },
    ],
    "a skipped Longhorn version": [
      crashing("failed to upgrade since upgrading from v1.9.0 to v1.11.2 for minor version is not supported"),
      "from 1.9.0 to 1.11.2",
      { mentions: "newest 1.10," },
    ],
    "a Longhorn downgrade": [
      crashing("failed to upgrade since downgrading from v1.12.0 to v1.11.2 is not supported"),
      "from 1.12.0 to 1.11.2",
      { mentions: "1.12.0 or later" },
    ],
    "NVIDIA's plugin under runc": [
      crashing("Incompatible strategy detected auto", { values: { runtimeClassName: "" } }),
      "driver library",
      { sets: ["runtimeClassName", "nvidia"] },
    ],
    "NVIDIA's plugin under its own runtime": [
      crashing("Incompatible strategy detected auto", { spec: { runtimeClassName: "nvidia" } }),
      "driver library",
      { omits: "runtimeClassName" },
    ],
    "a probe's answer": [
      [
        troubled(POD.running(4)),
        event(WEB_POD, "Unhealthy", "Readiness probe failed: BGP not established with 192.0.2.7"),
      ],
      "does not become ready: BGP",
    ],
  },
  silent: {
    "a workload of a namesake in another namespace": [operated("a.test/v1", "apps"), "healthy"],
    "a workload of another object": [operated("a.test/v1", "kube-system", "other"), "healthy"],
    "another server's certificate": [
      crashing('Get "https://192.0.2.9:443/api/v1/a": x509: certificate signed by unknown authority'),
      "peer-unreachable",
    ],
    "a node that has its range": [[crashing(NO_RANGE), ranged("server-1", "10.42.0.0/24")], "crash-loop"],
    "a message long before the error": [
      crashing(`listen tcp :9100: bind: address already in use\n${"working\n".repeat(20)}fatal: boom`),
      "crash-loop",
    ],
    "a mere warning": [crashing("WARN listen tcp :9100: bind: address already in use\nfatal: boom"), "crash-loop"],
    "a container that has just started": [
      troubled(POD.running(1), { log: "listen tcp :9100: bind: address already in use" }),
      "working",
    ],
  },
});
