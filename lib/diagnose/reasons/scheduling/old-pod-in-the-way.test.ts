import { CREATING, event, MOUNTS_DATA, neighbour, node, POD, testReason, troubled, WEB_POD } from "@/fixtures";
import { oldPodInTheWay } from "./old-pod-in-the-way";

const old = (container = {}, spec = {}) =>
  neighbour("web-old", { app: "web", "pod-template-hash": "old" }, container, spec);
const PORT = { ports: [{ hostPort: 80 }] };
const LARGE = { resources: { requests: { memory: "3Gi" } } };
const roomy = (memory: string) => node("server-1", [], { status: { allocatable: { memory } } });

testReason(oldPodInTheWay, {
  fires: {
    "a host port": [
      [
        troubled(POD.unscheduled("free ports"), {
          container: PORT,
          values: { updateStrategy: { type: "RollingUpdate" } },
        }),
        old(PORT),
      ],
      "waits for port 80, which its own old pod web-old holds",
      {
        sets: ["updateStrategy.rollingUpdate", '{"maxSurge":0,"maxUnavailable":1}'],
        mentions: "kubectl delete pod web-old",
      },
    ],
    "room for one": [
      [troubled(POD.unscheduled("Insufficient memory"), { container: LARGE }), old(LARGE), roomy("4Gi")],
      "room (memory)",
    ],
    "a volume on another node": [
      [
        troubled(CREATING, { spec: MOUNTS_DATA }),
        old({}, MOUNTS_DATA),
        event(
          WEB_POD,
          "FailedAttachVolume",
          'Multi-Attach error for volume "pv" Volume is already used by pod(s) web-old',
        ),
      ],
      "the volume",
    ],
  },
  silent: {
    "a pod that would not fit anyway": [
      [
        troubled(POD.unscheduled("Insufficient memory"), { container: LARGE }),
        old({ resources: { requests: { memory: "1Gi" } } }),
        roomy("2Gi"),
      ],
      "insufficient-resources",
    ],
  },
});
