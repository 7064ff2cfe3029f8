import { CREATING, event, MOUNTS_DATA, neighbour, testReason, troubled, WEB_POD } from "@/fixtures";
import { volumeInUse } from "./volume-in-use";

const blocked = [
  troubled(CREATING, { spec: MOUNTS_DATA, owner: { spec: { replicas: 2 } }, values: { replicaCount: 2 } }),
  event(WEB_POD, "FailedAttachVolume", 'Multi-Attach error for volume "pv"'),
];

testReason(volumeInUse, {
  fires: {
    "two replicas with one volume": [
      [blocked, neighbour("web-0", { app: "web" }, {}, MOUNTS_DATA)],
      "in use by the pod web-0",
      { sets: ["replicaCount", "1"] },
    ],
    "a node that has not let go": [blocked, "in use on another node", { mentions: "VolumeAttachment" }],
  },
  silent: {
    "a volume that has since been attached": [[blocked, event(WEB_POD, "SuccessfulAttachVolume", "", 0.5)], "working"],
  },
});
