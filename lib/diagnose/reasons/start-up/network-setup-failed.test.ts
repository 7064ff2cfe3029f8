import { CREATING, event, testReason, troubled, WEB_POD, webPod, workload } from "@/fixtures";
import { networkSetupFailed } from "./network-setup-failed";

const CODE = "waiting-for-network";
const canal = workload("DaemonSet", "canal", true, {
  spec: { template: { spec: { volumes: [{ hostPath: { path: "/etc/cni/net.d" } }] } } },
});
const fails = (error: string) => [
  troubled(CREATING),
  event(
    WEB_POD,
    "FailedCreatePodSandBox",
    `failed to setup network for sandbox "a": plugin type="calico" failed (add): ${error}`,
  ),
];

testReason(networkSetupFailed, {
  fires: {
    "leaked addresses": [
      [fails("failed to allocate for range 0: no IP addresses available in range set: 10.42.0.1-10.42.0.254"), canal],
      "no IP addresses are left",
      { code: CODE, mentions: "k8s-pod-network", omits: "bootstrap" },
    ],
    "an expired token": [
      [fails("error getting ClusterInformation: connection is unauthorized: Unauthorized"), canal],
      "token",
      { code: CODE, mentions: "-l app=canal --field-selector spec.nodeName=server-1" },
    ],
    "Multus's token": [
      [fails("Multus: [a/b]: error waiting for pod: Unauthorized"), canal, workload("DaemonSet", "rke2-multus", true)],
      "Multus's token",
      { code: CODE, mentions: "-l app=rke2-multus" },
    ],
    "the token of a Multus that is gone": [
      [fails("Multus: [a/b]: error getting pod: Unauthorized"), canal],
      "still calls multus",
      { code: CODE },
    ],
    "a plugin that was uninstalled": [
      [fails("dial unix /var/run/cilium/cilium.sock: connect: no such file or directory"), canal],
      "still calls cilium, which is not installed",
      { code: CODE },
    ],
    "the flannel inside k3s": [
      fails("open /run/flannel/subnet.env: no such file or directory"),
      "flannel has not written",
      { code: CODE, mentions: "runs inside k3s" },
    ],
    "a network that Multus lacks": [
      [fails('cannot find a network-attachment-definition (vlan7) in namespace (apps): "vlan7" not found'), canal],
      "vlan7 does not exist in apps",
      { code: CODE },
    ],
    "an error that is not known": [[fails("boom"), canal], "fails on server-1: boom", { code: CODE }],
  },
  silent: {
    "a first try": [[fails("boom"), webPod(CREATING, { minutes: 1 })], "working"],
  },
});
