import { CREATING, event, node, testReason, troubled, WEB_POD } from "@/fixtures";
import { mountFailed } from "./mount-failed";

const fails = (error: string) => [
  troubled(CREATING, { values: { socket: "/var/run/docker.sock" } }),
  event(WEB_POD, "FailedMount", `MountVolume.SetUp failed for volume "data" : ${error}`),
];

testReason(mountFailed, {
  fires: {
    "a missing client, behind the kubelet's time-out": [
      [
        fails("-t nfs a:/b Output: you might need a /sbin/mount.<type> helper program."),
        event(WEB_POD, "FailedMount", "Unable to attach or mount volumes: unmounted volumes=[data]: timed out", 0.5),
        node("server-1", [], { status: { nodeInfo: { osImage: "Rocky Linux 9.4" } } }),
      ],
      "cannot mount the volume data: it has no NFS client",
      { mentions: "dnf install nfs-utils", omits: "apt-get" },
    ],
    "Docker's socket": [
      fails("hostPath type check failed: /var/run/docker.sock is not a socket file"),
      "docker.sock",
      { sets: ["socket", "/run/k3s/containerd/containerd.sock"] },
    ],
    "an error that is not known": [fails("rpc error: code = Internal desc = pool is offline"), "pool is offline"],
  },
  silent: {
    "a mount that has since worked": [[fails("boom"), event(WEB_POD, "Pulling", "", 0.5)], "working"],
  },
});
