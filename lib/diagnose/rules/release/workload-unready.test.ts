import {
  type Scene,
  ago,
  chart,
  condition,
  config,
  ofAddon,
  record,
  coreDns,
  created,
  event,
  exited,
  GUARD_SERVICE,
  GUARD_SILENT,
  installed,
  named,
  node,
  ofRelease,
  POD,
  pod,
  testRule,
  unready,
  workload,
} from "@/fixtures";
import type { JsonMap } from "@/lib/kube/types";
import { workloadUnready } from "./workload-unready";

const starting = POD.running(1);
const looping = (exitCode: number): Scene =>
  unready("Deployment", POD.container("Running", { restartCount: 3, state: exited(exitCode) }));
const restarted = (exit: JsonMap): Scene =>
  unready(
    "Deployment",
    POD.container("Running", {
      restartCount: 5,
      state: { running: { startedAt: ago(0.2) } },
      lastState: exited(255, exit),
    }),
  );
const PACKAGED = chart({ repo: null, chart: "https://%{KUBERNETES_API}%/static/charts/web.tgz" }, ofAddon("traefik"));
const agent = workload("DaemonSet", "agent", false, ofRelease("web"), created(1));

testRule(workloadUnready, {
  fires: {
    "a pull, at once": [unready("Deployment", POD.waiting("ErrImagePull", "not found"), 0.1), "has no image"],
    "a packaged chart with overrides": [
      [
        unready("Deployment", POD.crashing(), 3, PACKAGED),
        config({ valuesContent: "logLevel: loud" }),
        record(1, "deployed", { body: { config: { logLevel: "loud" } }, templates: "{{ .Values.logLevel }}" }),
      ],
      "keeps crashing",
      { mentions: "Your overrides of this packaged chart" },
    ],
    "a crash loop": [
      unready("StatefulSet", POD.crashing({ reason: "OOMKilled" })),
      "StatefulSet web is not ready: its container helm keeps running out of memory",
    ],
    "a crash loop caught at its exit": [looping(1), "keeps crashing"],
    "a crash loop caught running": [restarted({ reason: "Error" }), "keeps crashing"],
    "a server that exits with 0": [looping(0), "keeps exiting"],
    "a missing Secret": [
      unready("Deployment", POD.waiting("CreateContainerConfigError", 'secret "db" not found')),
      "the Secret db does not exist",
    ],
    "an unbound volume": [
      unready("StatefulSet", POD.unscheduled("pod has unbound immediate PersistentVolumeClaims")),
      "volume is not bound",
    ],
    "a probe, past the deadline": [
      [unready("Deployment", starting, 11), event(pod("web"), "Unhealthy", "Readiness probe failed")],
      "probe keeps failing",
    ],
    "a DaemonSet whose pods are refused": [
      [installed(), agent, event(agent, "FailedCreate", 'pods "agent-x" is forbidden: violates PodSecurity')],
      "its pods are refused",
    ],
    "pods that a dead webhook holds up": [
      [
        installed(),
        agent,
        event(agent, "FailedCreate", GUARD_SILENT),
        GUARD_SERVICE,
        unready("Deployment", POD.crashing(), 3, named("guard")),
      ],
      "the webhook check.guard.test cannot be called",
      { blockedBy: "guard", fixes: [] },
    ],
    "the workload that failed, before the one that waits": [
      [unready("Deployment", POD.unscheduled()), agent, pod("agent", POD.crashing())],
      "DaemonSet agent",
    ],
    "a node that is down": [
      [unready("DaemonSet", starting, 11), node("server-1", [], condition("Ready", "Unknown"))],
      "the node server-1 is down",
    ],
    "a workload deleted by hand": [
      installed(chart({ set: { a: 1 } }), {
        templates: "{{ .Values.a }}",
        body: { manifest: "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: gone}" },
      }),
      "Deployment kube-system/gone",
    ],
    "an Addon's workload": [coreDns(false), "Deployment coredns", { subject: "Addon/coredns" }],
  },
  silent: {
    "a slow start": [unready("Deployment", starting, 5), "working"],
    "one crash at start-up": [unready("Deployment", POD.running(0.1, exited(1))), "working"],
    "restarts from power cuts": [restarted({ reason: "Unknown" }), "working"],
    "a restart after a long run": [restarted({ reason: "Error", startedAt: ago(600) }), "working"],
    "a workload scaled to nothing": [
      [
        installed(),
        workload("Deployment", "web", false, ofRelease("web"), { spec: { replicas: 0 }, status: { replicas: 0 } }),
      ],
      "healthy",
    ],
    "another release's workload": [
      [installed(), workload("Deployment", "shop", false, ofRelease("web", "other"))],
      "healthy",
    ],
  },
});
