import {
  addon,
  claim,
  event,
  MOUNTS_DATA,
  object,
  ofAddon,
  patched,
  pod,
  POD,
  storageClass,
  testReason,
  troubled,
  UNBOUND,
  workload,
} from "@/fixtures";
import { claimUnbound } from "./claim-unbound";

const waits = troubled(UNBOUND, { spec: MOUNTS_DATA, values: { persistence: { accessMode: "ReadWriteMany" } } });
const local = storageClass("local-path", "rancher.io/local-path");
const data = claim({ storageClassName: "local-path" });
const byHand = [waits, claim({ storageClassName: "manual" })];
const volume = (phase: string, storage: string) =>
  object("v1", "PersistentVolume", "/disk", {
    spec: { storageClassName: "manual", accessModes: ["ReadWriteOnce"], capacity: { storage } },
    status: { phase },
  });

testReason(claimUnbound, {
  fires: {
    "ReadWriteMany on local-path": [
      [waits, local, claim({ storageClassName: "local-path", accessModes: ["ReadWriteMany"] })],
      "asks for ReadWriteMany, which rancher.io/local-path does not offer",
      { sets: ["persistence.accessMode", "ReadWriteOnce"] },
    ],
    "a local class that binds at once": [
      [
        waits,
        local,
        data,
        event(
          data,
          "ProvisioningFailed",
          'failed to provision volume with StorageClass "local-path": configuration error, no node was specified',
        ),
      ],
      "before the pod has a node",
      { mentions: "WaitForFirstConsumer" },
    ],
    "a helper image that the air gap lacks": [
      [
        waits,
        local,
        data,
        event(
          object("v1", "Pod", "helper-pod-create-pvc-PersistentVolumeClaim-data"),
          "Failed",
          'Failed to pull image "rancher/busybox:1": dial tcp: i/o timeout',
        ),
      ],
      "helper pod cannot start, as the node cannot reach the registry docker.io",
    ],
    "a provisioner that is stuck": [
      [
        waits,
        local,
        data,
        addon("local-storage", ["Deployment"]),
        workload("Deployment", "local-path-provisioner", false, ofAddon("local-storage")),
        pod("local-path-provisioner", POD.crashing()),
      ],
      "waits for local-storage",
      { blockedBy: "local-storage" },
    ],
    "a provisioner that is gone": [
      [waits, local, data],
      "does not answer",
      { mentions: "No workload of rancher.io/local-path" },
    ],
    "a provisioner's error": [
      [
        waits,
        local,
        data,
        event(data, "ProvisioningFailed", 'failed to provision volume with StorageClass "local-path": no such folder'),
      ],
      "reports: no such folder",
    ],
    "a volume that is too small": [[byHand, volume("Available", "5Gi")], "has 5Gi, and the claim asks for 10Gi"],
    "a volume of an earlier install": [
      [byHand, patched(volume("Released", "10Gi"), { spec: { claimRef: { name: "data" } } })],
      "is Released",
      { mentions: "kubectl patch pv disk" },
    ],
  },
  silent: {
    "a bound claim": [
      [troubled(POD.unscheduled("a reason"), { spec: MOUNTS_DATA }), claim({ volumeName: "disk" })],
      "not-scheduled",
    ],
  },
});
