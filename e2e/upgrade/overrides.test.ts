import { chartOf } from "@/e2e/rehearsal/charts";
import { findPrograms } from "@/e2e/sandbox";
import { readChartArchive } from "@/lib/helm/archive";
import { valueUseOfArchive } from "@/lib/helm/value-use";
import { parseValues } from "@/lib/helm/values";
import type { JsonMap } from "@/lib/kube/types";
import { Helm } from "@/lib/rehearsal/helm";
import { rendererOf } from "@/lib/rehearsal/template";
import type { UpgradeFinding } from "@/lib/upgrade/finding";
import { overrideFindingsOf } from "@/lib/upgrade/override-findings";
import { tryOverrides } from "@/lib/upgrade/overrides";
import { expect, test } from "vitest";

/** Real Helm, and no cluster. Each chart is its defaults and the flags that it prints. */

type Flags = [defaults: string, ...flags: string[]];

async function findingsOf(old: Flags, next: Flags, values: JsonMap): Promise<UpgradeFinding[]> {
  return Helm.with({ path: (await findPrograms()).helm }, async (helm) => {
    const open = async ([defaults, ...flags]: Flags) => {
      const template = `apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nargs:\n${flags.join("\n")}\n`;
      const chart = readChartArchive(chartOf({ "values.yaml": defaults, "pod.yaml": template }), "the chart");
      const around = {
        release: { name: "a", namespace: "a" },
        version: { minor: 35, patch: 0, build: 1 },
        apiVersions: [],
      };
      const own = parseValues(defaults).values ?? {};
      return { own, use: valueUseOfArchive(chart.files, own), render: await rendererOf(helm, chart, around) };
    };
    const [before, after] = [await open(old), await open(next)];
    const render = { old: before.render, next: after.render };
    const tried = await tryOverrides(values, { old: before.use, next: after.use, defaults: after.own }, render);
    return overrideFindingsOf(tried, {
      chart: { namespace: "a", name: "a" },
      title: "It",
      values,
      render,
      isSecret: () => false,
    });
  });
}

const LEVEL: Flags = ["logs: {level: info}", "- --level={{ .Values.logs.level }}"];

test("a key is no loss where it does nothing, or the new default does the same", async () => {
  expect(await findingsOf(LEVEL, ["", "- --level=info"], { logs: { level: "info", typo: 1 } })).toEqual([]);
  expect(await findingsOf(LEVEL, ["", "- --level=debug"], { logs: { level: "debug" } })).toEqual([]);
});

test("a key of a like name is not offered where it does something else", async () => {
  const [finding] = await findingsOf(LEVEL, ["log: {level: 1}", "- --zip={{ .Values.log.level }}"], {
    logs: { level: "debug" },
  });
  expect(finding).toMatchObject({
    code: "values-ignored",
    fixes: [],
    evidence: [{ text: expect.stringContaining("- Pod: --level=debug") }],
  });
});

test("a key that changes its type is replaced after the upgrade, and every such key is found", async () => {
  const each = (flag: string): string => `{{ range $name, $port := .Values.ports }}\n- --{{ $name }}=${flag}{{ end }}`;
  const [finding] = await findingsOf(
    ["ports: {a: {open: false}, b: {open: false}}", each("{{ $port.open }}")],
    ["ports: {a: {open: {default: false}}, b: {open: {default: false}}}", each("{{ $port.open.default }}")],
    { ports: { a: { open: true }, b: { open: true } }, other: 1 },
  );
  const paths = ["a", "b"].map((name) => ["ports", name, "open"]);
  expect(finding).toMatchObject({ code: "template-error", when: "after" });
  expect(finding?.fixes[0]?.intent).toMatchObject({
    removals: paths,
    copies: paths.map((from) => ({ from, to: [...from, "default"] })),
  });
});

test("a map that gains a level is found by the flags that it gives", async () => {
  const [finding] = await findingsOf(
    [
      "certResolvers: {}",
      "{{ range $name, $one := .Values.certResolvers }}- --certificatesresolvers.{{ $name }}.acme.email={{ $one.email }}{{ end }}",
    ],
    [
      "certificatesResolvers: {}",
      '{{ range $a, $one := .Values.certificatesResolvers }}{{ range $b, $two := $one }}{{ if kindIs "map" $two }}{{ range $c, $v := $two }}- --certificatesresolvers.{{ $a }}.{{ $b }}.{{ $c }}={{ $v }}{{ end }}{{ end }}{{ end }}{{ end }}',
    ],
    { certResolvers: { mine: { email: "a@example.test" } } },
  );
  expect(finding?.when).toBe("before");
  expect(finding?.fixes[0]?.intent).toMatchObject({
    removals: [],
    copies: [{ to: ["certificatesResolvers", "mine", "acme", "email"] }],
  });
});
