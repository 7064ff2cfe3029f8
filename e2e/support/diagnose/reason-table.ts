import { describe, expect, it } from "vitest";
import type { Reason } from "@/lib/diagnose/reasons/reason";
import type { JsonMap } from "@/lib/kube/types";
import { filesOf, reportOn, retaken } from "./judging";
import { ago, chart, created, exited, object, ofRelease, patched, POD, pod, type Raw, workload } from "./objects";
import { installed, logOf, type Scene } from "./scenes";

/** Scenes in which the pod `web-x1` of the chart `web` is in trouble. */

export const WEB_POD = pod("web");

interface Trouble {
  kind?: string;
  /** The chart's defaults, and what the HelmChart sets. */
  values?: JsonMap;
  overrides?: JsonMap;
  /** Merge patches on the pod's spec, its one container and the workload. */
  spec?: JsonMap;
  container?: JsonMap;
  owner?: JsonMap;
  log?: string;
  minutes?: number;
}

export function webPod(state: JsonMap, { spec = {}, container = {}, minutes = 5 }: Trouble = {}): Raw {
  const containers = [{ name: "helm", image: "registry.example.test/app:1.0", ...container }];
  return pod("web", { spec: { containers, ...spec } }, state, created(minutes));
}

export function troubled(state: JsonMap, trouble: Trouble = {}): Scene {
  const { kind = "Deployment", values, overrides, owner = {}, log, minutes = 5 } = trouble;
  // Templates that read every value, so that none is reported as ignored.
  const release = { values, templates: "{{ toYaml .Values }}", body: { config: overrides ?? {} } };
  return [
    installed(chart({ values: overrides ?? null }), release),
    workload(kind, "web", false, ofRelease("web"), created(minutes), owner),
    webPod(state, trouble),
    log === undefined ? [] : logOf(WEB_POD, log),
  ];
}

export function crashing(log: string, trouble: Trouble = {}): Scene {
  return troubled(POD.crashing(), { ...trouble, log });
}

/** A crash loop whose last try lasted this many seconds. */
export function killedAfter(seconds: number, exitCode = 137): JsonMap {
  return POD.crashing(exited(exitCode, { startedAt: ago(1 + seconds / 60) }).terminated as JsonMap);
}

/** A ready pod on a node. `path` is as for `object`. */
export function neighbour(path: string, labels: JsonMap, container: JsonMap = {}, spec: JsonMap = {}): Raw {
  const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  const containers = [{ name: "main", ...container }];
  return object("v1", "Pod", path, {
    metadata: { labels },
    spec: { nodeName: "server-1", containers, ...spec },
    status,
  });
}

export const CREATING = POD.waiting("ContainerCreating");
export const MOUNTS_DATA = { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] };
export const UNBOUND = POD.unscheduled("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.");

export function claim(spec: JsonMap, ...more: JsonMap[]): Raw {
  const base = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "10Gi" } } };
  const phase = spec.volumeName ? "Bound" : "Pending";
  return object("v1", "PersistentVolumeClaim", "data", { spec: patched(base, spec), status: { phase } }, ...more);
}

export function storageClass(name: string, provisioner: string, ...more: JsonMap[]): Raw {
  return object("storage.k8s.io/v1", "StorageClass", `/${name}`, { provisioner }, ...more);
}

interface Expectation {
  subject?: string;
  code?: string;
  blockedBy?: string;
  /** The key and the value that the fix is filled with. */
  sets?: [key: string, value?: string];
  mentions?: string;
  omits?: string;
}

interface ReasonTable {
  /** Each case gives a part of the summary. */
  fires: Record<string, [scene: Scene, summary: string, more?: Expectation]>;
  /** Each near miss gives the reason that is found instead, or with none the state. */
  silent: Record<string, [scene: Scene, outcome: string]>;
}

export function testReason({ name }: Reason, table: ReasonTable): void {
  describe(name, () => {
    it.each(Object.entries(table.fires))("explains %s", async (_, [scene, summary, more = {}]) => {
      const files = filesOf(scene);
      const [finding] = (await reportOn(files, more.subject)).findings;
      expect(finding).toMatchObject({
        code: more.code ?? "workload-unready",
        reason: name,
        summary: expect.stringContaining(summary),
      });
      expect(finding?.blockedBy?.name).toBe(more.blockedBy);
      expect(finding?.evidence).not.toHaveLength(0);
      expect(finding?.steps).not.toHaveLength(0);
      const text = JSON.stringify(finding);
      expect(text).not.toMatch(/undefined|\[object |NaN/);
      if (more.mentions) expect(text).toContain(more.mentions);
      if (more.omits) expect(text).not.toContain(more.omits);
      const questions = finding?.fixes.find(({ id }) => id === "value")?.questions;
      expect(questions?.flatMap(({ suggestion }) => suggestion ?? [])).toEqual(more.sets);
      const [saved] = (await reportOn(await retaken(files, { appLogs: true }), more.subject)).findings;
      expect(saved?.summary, "in a masked snapshot").toBe(finding?.summary);
    });

    it.each(Object.entries(table.silent))("leaves %s", async (_, [scene, outcome]) => {
      const { findings, state } = await reportOn(filesOf(scene));
      expect(findings[0]?.reason ?? state).toBe(outcome);
    });
  });
}

/** The pod waits for a node without a pod of this app, or with one. */
export function keeping(rule: "podAffinity" | "podAntiAffinity", app: string, trouble: Trouble = {}): Scene {
  const terms = [{ labelSelector: { matchLabels: { app } }, topologyKey: "kubernetes.io/os" }];
  const message = `1 node(s) didn't match pod ${rule === "podAffinity" ? "" : "anti-"}affinity rules.`;
  const affinity = { [rule]: { requiredDuringSchedulingIgnoredDuringExecution: terms } };
  return troubled(POD.unscheduled(message), { ...trouble, spec: { affinity } });
}
