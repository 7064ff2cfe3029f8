import { type Scene, chart, failing, installed, object, record, service, testRule } from "@/fixtures";
import { objectMissing } from "./object-missing";

const manifestOf = (apiVersion: string, kind: string) => ({
  body: { manifest: `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: web}` },
});
const holding = (apiVersion: string, kind: string): Scene => installed(chart(), manifestOf(apiVersion, kind));
const RBAC = "rbac.authorization.k8s.io/v1";

testRule(objectMissing, {
  fires: {
    "a Service": [holding("v1", "Service"), "Service web belongs to the release", { fixes: ["rerun"] }],
    "a claim": [holding("v1", "PersistentVolumeClaim"), "PersistentVolumeClaim web", { mentions: "backup" }],
    "a kind that is not watched": [
      [holding(RBAC, "ClusterRole"), object(RBAC, "ClusterRole", "/admin")],
      "ClusterRole web",
    ],
  },
  silent: {
    "a Service that exists": [[holding("v1", "Service"), service("web")], "healthy"],
    "an object of no namespace that exists": [
      [holding(RBAC, "ClusterRole"), object(RBAC, "ClusterRole", "/web")],
      "healthy",
    ],
    "a Job that has cleaned up after itself": [holding("batch/v1", "Job"), "healthy"],
    "a kind that the snapshot did not collect": [holding("v1", "Service"), "healthy", { without: ["Service"] }],
    "a kind of which a dump holds nothing": [holding(RBAC, "ClusterRole"), "healthy"],
    "an install that failed before it made the object": [
      [failing("boom"), record(1, "failed", manifestOf("v1", "Service"))],
      "helm-failed",
    ],
  },
});
