import { type ControlPlane, paths, releaseStatus, setReleaseStatus, waitFor } from "@/e2e/sandbox";
import { toYaml } from "@/lib/yaml/write";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { APP, APP_FILES, chartOf, crdOf, settingsOf } from "./charts";
import { effectsOf } from "./effects";
import { Rig } from "./rig";

/** Each rehearsal here is held to what real Helm then does. */

let plane: ControlPlane;
let rig: Rig;

beforeAll(async () => {
  ({ plane } = rig = await Rig.start());
  return () => rig.stop();
});

const configMap = (name, metadata = {}) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name, ...metadata } });
const faultsOf = ({ failures }) => failures.map(({ code, object }) => `${code} ${object?.name ?? ""}`.trim()).sort();
const kubectl = async (...args) => expect((await plane.kubectl(args)).stderr).toBe("");

describe.each([3, 4] as const)("a Job with Helm %i", (major) => {
  const add = (name, archive = APP, spec = {}) => rig.add(`${name}-${major}`, archive, major, spec);
  const installed = async (name, archive = APP, spec = {}) => {
    const chart = await add(name, archive, spec);
    expect(await chart.run("install")).toBe("");
    return chart;
  };
  const own = () => ({ helm: rig.helmOf(major) });

  /** Rehearses, runs, and gives the rehearsal once Helm has done just that. */
  async function passes(chart, verb, spec = undefined, { settings = own(), others = "", beforeRun = undefined } = {}) {
    const rehearsal = await chart.rehearse(spec, settings);
    expect(rehearsal).toMatchObject({ status: "passes", failures: [] });
    const effects = await chart.effectsOf(async () => {
      await beforeRun?.();
      expect(await chart.run(verb, spec)).toBe("");
    }, others);
    expect(effectsOf(rehearsal)).toEqual(effects);
    return rehearsal;
  }

  async function fails(chart, verb, spec = undefined) {
    const rehearsal = await chart.rehearse(spec, own());
    expect(rehearsal.status).toBe("fails");
    expect(await chart.run(verb, spec)).toMatch(/^Error: /m);
    return rehearsal;
  }

  test("an install, an upgrade that changes nothing, and one that creates, changes and deletes", async () => {
    const chart = await add("life", APP, { values: { env: { OLD: "x" } } });
    expect((await passes(chart, "install")).summary).toBe("Helm creates 4 objects.");
    const misspelt = await passes(chart, "upgrade", { values: { replicsa: 3 } });
    expect(misspelt).toMatchObject({ summary: "This changes nothing in the cluster.", restarts: [], unchecked: [] });

    const spec = { values: { env: { OLD: null, NEW: "y" }, claim: false, extra: [configMap("more")] } };
    // The other Helm on this machine foresees the same.
    const settings = { helm: rig.helmOf(major === 3 ? 4 : 3) };
    const { changes, restarts, unchecked } = await passes(chart, "upgrade", spec, { settings });
    expect(changes.map(({ action, kind, isVital }) => [action, kind, isVital])).toEqual([
      ["delete", "PersistentVolumeClaim", true],
      ["change", "Deployment", false],
      ["create", "ConfigMap", false],
    ]);
    const edits = changes[1].diff
      .filter(({ type }) => type !== "same")
      .map(({ type, text }) => `${type} ${text.trim()}`);
    expect(edits).toEqual(["removed - name: OLD", "removed value: x", "added - name: NEW", 'added value: "y"']);
    expect(restarts).toMatchObject([{ kind: "Deployment", name: "app" }]);
    expect(unchecked).toEqual([expect.stringContaining(`The Job runs Helm ${major}`)]);
  });

  test("an object marked keep is left behind, and a list's items count as objects", async () => {
    const list = { apiVersion: "v1", kind: "List", items: [configMap("one"), configMap("two")] };
    const chart = await installed("keep", APP, { values: { keep: true, extra: [list] } });
    const spec = { values: { claim: false, extra: [{ ...list, items: [configMap("one")] }] } };
    expect(await passes(chart, "upgrade", spec)).toMatchObject({
      changes: [{ action: "delete", name: "two" }],
      leftBehind: [{ kind: "PersistentVolumeClaim", name: "data" }],
    });
  });

  test("templates see an upgrade, its revision, the cluster, the old values and integers from set", async () => {
    const template = settingsOf(
      "seen: {{ list .Release.IsUpgrade .Release.Revision .Values.word | toJson | quote }}",
      `cluster: {{ list (.Capabilities.APIVersions.Has "helm.cattle.io/v1/HelmChart") (.Capabilities.APIVersions.Has "policy/v1beta1") (lookup "v1" "Namespace" "" "default").kind | toJson | quote }}`,
      "size: {{ .Values.limits.size | quote }}",
    );
    const archive = chartOf({ "settings.yaml": template, "values.yaml": "limits: {size: 1}" });
    const chart = await installed("sees", archive, { values: { word: "old" } });
    const added = async (spec) =>
      (await chart.rehearse(spec, own())).changes[0].diff
        .filter(({ type }) => type === "added")
        .map(({ text }) => text.trim());
    await kubectl(
      "patch",
      "configmap",
      "settings",
      `--namespace=${chart.name}`,
      "--field-manager=helm",
      '--patch={"data":null}',
    );
    // With no values at all, Helm keeps the old ones.
    expect(await added({ values: null })).toEqual([
      "data:",
      `cluster: '[true,false,"Namespace"]'`,
      `seen: '[true,2,"old"]'`,
      'size: "1"',
    ]);
    expect(await added({ set: { "limits.size": 2_000_000 } })).toContain('size: "2000000"');
    expect(await added({ values: { limits: { size: 2_000_000 } } })).toContain('size: "2e+06"');
  });

  test("generated values are set apart, and a real change beside them still shows", async () => {
    const secret = `{{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}
apiVersion: v1
kind: Secret
metadata: {name: login}
data:
  kept: {{ dig "data" "kept" (randAlphaNum 16 | b64enc) $old }}
`;
    const certificate = `apiVersion: v1
kind: Secret
metadata: {name: tls}
data:
  ca.crt: {{ (genCA "ca" 1).Cert | b64enc }}
`;
    const file = settingsOf("file: |", "  nonce={{ randAlphaNum 12 }}", "  greeting={{ .Values.greeting }}");
    const deployment = APP_FILES["deployment.yaml"].replace(
      "metadata: {labels:",
      `metadata: {annotations: {checksum: {{ include "app/templates/secret.yaml" . | sha256sum | quote }} }, labels:`,
    );
    const files = { "secret.yaml": secret, "tls.yaml": certificate, "file.yaml": file, "deployment.yaml": deployment };
    const chart = await installed("noise", chartOf({ ...APP_FILES, ...files }));
    expect(await passes(chart, "upgrade")).toMatchObject({
      changes: [],
      regenerated: [
        { name: "tls", fields: ["data.ca\\.crt"] },
        { name: "settings", fields: ["data.file"] },
        { name: "app", fields: ["spec.template.metadata.annotations.checksum"] },
      ],
      restarts: [{ name: "app" }],
    });
    const { changes } = await passes(chart, "upgrade", { values: { greeting: "ahoy" } });
    expect(changes.map(({ name }) => name).sort()).toEqual(["app", "settings"]);
  });

  test("every failure is reported at once, with the code of its finding and the value behind it", async () => {
    const chart = await installed("faults");
    await kubectl("create", "configmap", "taken", `--namespace=${chart.name}`);
    await kubectl("create", "configmap", "held", `--namespace=${chart.name}`);
    const extra = [
      configMap("taken"),
      configMap("held"),
      configMap("lost", { namespace: "nowhere" }),
      { apiVersion: "monitoring.example.test/v1", kind: "Probe", metadata: { name: "probe" } },
      { apiVersion: "policy/v1beta1", kind: "PodDisruptionBudget", metadata: { name: "budget" } },
    ];
    const rehearsal = await fails(chart, "upgrade", { values: { port: 70_000, tier: "back", extra } });
    expect(faultsOf(rehearsal)).toEqual([
      "api-removed budget",
      "crd-missing probe",
      "immutable-field app",
      "namespace-missing nowhere",
      "ownership-conflict held",
      "ownership-conflict taken",
      "resource-invalid app",
    ]);
    const failure = (code) => rehearsal.failures.find((one) => one.code === code);
    expect(failure("resource-invalid")).toMatchObject({
      summary: expect.stringMatching(/Service app.*spec\.ports\[0\]\.port/),
      value: { path: ["port"], layer: "HelmChart values" },
      failsRelease: true,
    });
    expect(failure("immutable-field")).toMatchObject({ value: { path: ["tier"] }, failsRelease: true });
    expect(failure("ownership-conflict").failsRelease).toBe(false);
  });

  test("a template that stops, and the schemas of a chart and of its subchart", async () => {
    const schema = JSON.stringify({ properties: { replicas: { type: "integer" } } });
    const metadata = { apiVersion: "v2", name: "app", version: "1.0.0" };
    const dependencies = [{ name: "db", version: "1.0.0", alias: "store", condition: "store.enabled" }];
    const archive = chartOf({
      ...APP_FILES,
      "Chart.yaml": toYaml({ ...metadata, dependencies }),
      "charts/db-1.0.0.tgz": chartOf({ "values.schema.json": schema, "values.yaml": "enabled: false" }, { name: "db" }),
    });
    const chart = await installed("stops", archive, { values: { store: { replicas: "two" } } });
    expect((await fails(chart, "upgrade", { values: { greeting: "" } })).failures).toMatchObject([
      {
        code: "template-error",
        summary: expect.stringContaining("greeting must be set"),
        value: { path: ["greeting"] },
      },
    ]);
    expect(
      (await fails(chart, "upgrade", { values: { greeting: "hi", store: { enabled: true } } })).failures,
    ).toMatchObject([{ code: "values-schema-violation", value: { path: ["store", "replicas"] }, failsRelease: false }]);
    await passes(chart, "upgrade", { values: { store: { enabled: false } } });
  });

  test("a hand edit is set back on the client, and is a conflict on the server until it is forced", async () => {
    const chart = await installed("edited");
    await kubectl("scale", "deployment/app", "--replicas=3", `--namespace=${chart.name}`);
    if (major === 4) {
      const rehearsal = await fails(chart, "upgrade", { failurePolicy: "retry" });
      expect(rehearsal.failures).toMatchObject([
        { code: "field-conflict", summary: expect.stringContaining(".spec.replicas") },
      ]);
    }
    const { changes, restarts } = await passes(chart, "upgrade", major === 4 ? { forceConflicts: true } : undefined);
    expect([changes.length, restarts.length]).toEqual([1, 0]);
  });

  test("a field that the kind lacks fails only on the server", async () => {
    const chart = await installed("unknown");
    const spec = { values: { extra: [{ ...configMap("odd"), dat: { a: "b" } }] } };
    if (major === 3) await passes(chart, "upgrade", spec);
    else expect(faultsOf(await fails(chart, "upgrade", spec))).toEqual(["resource-invalid odd"]);
  });

  test("a namespace and a CRD that the run itself creates are allowed for", async () => {
    const group = `v${major}.example.test`;
    const widget = `{{- if .Capabilities.APIVersions.Has "${group}/v1/Widget" }}
apiVersion: ${group}/v1
kind: Widget
metadata: {name: first}
{{- end }}`;
    const hook = toYaml(configMap("migrate", { annotations: { "helm.sh/hook": "pre-install" } }));
    const archive = chartOf({
      ...APP_FILES,
      "crds/widget.yaml": toYaml(crdOf(group)),
      "widget.yaml": widget,
      "hook.yaml": hook,
    });
    const chart = await add("fresh", archive, { targetNamespace: `fresh-${major}` });
    expect(faultsOf(await chart.rehearse(undefined, own()))).toEqual([`namespace-missing fresh-${major}`]);
    const invalid = { createNamespace: true, values: { port: 70_000 } };
    expect(faultsOf(await chart.rehearse(invalid, own()))).toEqual(["resource-invalid app"]);

    const others = [crdOf(group), { apiVersion: "v1", kind: "Namespace", metadata: { name: chart.name } }].map(toYaml);
    // Helm reads discovery at once after creating a CRD, and now and then misses the new kind.
    const beforeRun = async () => {
      const file = join(plane.dir, `${group}.yaml`);
      writeFileSync(file, toYaml(crdOf(group)));
      await kubectl("apply", "--server-side", "--field-manager=helm", `--filename=${file}`);
      const isListed = async () =>
        (await plane.kubectl(["api-resources", "--output=name"])).stdout.includes(`widgets.${group}`);
      await waitFor("discovery to list the kind", isListed);
    };
    const options = { others: others.join("---\n"), beforeRun };
    const { unchecked } = await passes(chart, "install", { createNamespace: true }, options);
    expect(unchecked).toEqual([
      expect.stringMatching(/^Hooks are not run.*ConfigMap migrate/),
      expect.stringContaining("is not there yet"),
      expect.stringMatching(/^Widget .*first: Its kind is not in the cluster yet/),
    ]);
  });

  test("a CRD among the templates is too late for its objects, but a new field of it is not", async () => {
    const group = `t${major}.example.test`;
    const widget = (spec) => ({ apiVersion: `${group}/v1`, kind: "Widget", metadata: { name: "first" }, spec });
    const chart = await add("templated", APP, { values: { extra: [crdOf(group), widget({})] } });
    expect(faultsOf(await fails(chart, "install"))).toEqual(["crd-missing first"]);
    await passes(chart, "install", { values: { extra: [crdOf(group, { size: { type: "integer" } })] } });
    await kubectl("wait", "--for=condition=Established", `crd/widgets.${group}`);
    const extra = [crdOf(group, { size: { type: "string" } }), widget({ size: "large" })];
    expect(await chart.rehearse({ values: { extra } }, own())).toMatchObject({
      status: "passes",
      unchecked: [expect.stringContaining("This run changes its CRD first")],
    });
  });

  test("after a failed upgrade, retry compares with the revision that worked, and reinstall starts anew", async () => {
    const chart = await installed("again", APP, { values: { keep: true, extra: [configMap("old")] } });
    expect(await chart.run("upgrade", { values: { port: 70_000, extra: [] } })).not.toBe("");
    // A selector can change once its Deployment is gone.
    const { action, rehearsal } = await chart.outcome({ values: { port: 81, tier: "back" } }, own());
    expect([action, rehearsal.status]).toEqual(["reinstall", "passes"]);
    const all = ["ConfigMap", "Deployment", "Service"].map((kind) => `${kind} ${chart.name}/app`);
    expect(effectsOf(rehearsal)).toEqual(["create", "delete"].flatMap((verb) => all.map((one) => `${verb} ${one}`)));

    await setReleaseStatus(plane.api, { namespace: chart.name, name: chart.name }, "pending-upgrade");
    const resumed = await chart.rehearse({ values: { port: 81 } }, own());
    await setReleaseStatus(plane.api, { namespace: chart.name, name: chart.name }, "failed");
    const others = toYaml(configMap("old"));
    const effects = await chart.effectsOf(() => chart.run("upgrade", { values: { port: 81 } }), others);
    expect(effectsOf(resumed)).toEqual(effects);
    expect(effects).toContain(`delete ConfigMap ${chart.name}/old`);
  });

  test("a policy's refusal, and an object that the chart holds twice", async () => {
    const chart = await add("quota", APP, { values: { extra: [configMap("twice"), configMap("twice")] } });
    const limits = [{ type: "PersistentVolumeClaim", max: { storage: "1Mi" } }];
    await plane.api.create(`${paths.namespaces}/${chart.name}/limitranges`, {
      metadata: { name: "small" },
      spec: { limits },
    });
    const expected = ["admission-denied data", ...(major === 3 ? ["helm-failed twice"] : [])];
    expect(faultsOf(await fails(chart, "install"))).toEqual(expected);
  });
});

test("a release of Helm 3 can change to server-side apply", async () => {
  const old = await rig.add("moved", APP, 3);
  expect(await old.run("install")).toBe("");
  const spec = { jobImage: null, serverSide: "true", values: { replicas: 2 } };
  const rehearsal = await old.rehearse(spec);
  expect(rehearsal).toMatchObject({ status: "passes", changes: [{ kind: "Deployment" }] });
  expect(await rig.open(old.name, APP, 4).run("upgrade", spec)).toBe("");
});

test("forceConflicts with serverSide false fails an upgrade, and so ends in an uninstall", async () => {
  const chart = await rig.add("flags", APP, 4);
  expect(await chart.run("install")).toBe("");
  const spec = { serverSide: "false", forceConflicts: true };
  const { mayUninstall, rehearsal } = await chart.outcome(spec);
  expect(await chart.run("upgrade", spec)).toContain(rehearsal.failures[0].error);
  expect([mayUninstall, await releaseStatus(plane.api, "flags")]).toEqual([true, "failed"]);
});

test("a kind that has gone since the last run stops an upgrade, and one that the uninstall takes stops a reinstall", async () => {
  const crd = crdOf("gone.example.test");
  const widget = { apiVersion: "gone.example.test/v1", kind: "Widget", metadata: { name: "first" } };
  const chart = await rig.add("gone", APP, 4, { values: { extra: [crd] } });
  expect(await chart.run("install")).toBe("");
  await kubectl("wait", "--for=condition=Established", "crd/widgets.gone.example.test");
  expect(await chart.run("upgrade", { values: { extra: [crd, widget] } })).toBe("");
  await setReleaseStatus(plane.api, { namespace: "gone", name: "gone" }, "failed");
  expect(faultsOf(await chart.rehearse())).toEqual(["crd-missing first"]);

  await setReleaseStatus(plane.api, { namespace: "gone", name: "gone" }, "deployed");
  await kubectl("delete", "crd/widgets.gone.example.test");
  const spec = { values: { extra: [] } };
  expect(faultsOf(await chart.rehearse(spec))).toEqual(["crd-missing first"]);
  expect(await chart.run("upgrade", spec)).toContain("current release manifest");
});
