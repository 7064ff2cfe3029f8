import { aborted, chart, failing, filesOf, oldCrd, reportOn, sourceOf } from "@/fixtures";
import { formatReport } from "@/lib/cli/check-text";
import { Inspector } from "@/lib/inspect/inspector";
import { expect, test } from "vitest";
import { valueFix } from "./offers";

test.each([
  ["null", null],
  ["~", null],
  ['"null"', "null"],
  ['""', ""],
  ["false", false],
])("the answer %s sets the value %j", (value, expected) => {
  expect(valueFix().actions({ key: "a.b", value })).toEqual([{ type: "value", path: ["a", "b"], value: expected }]);
});

test("an answer that is only a comment is refused", () => {
  expect(() => valueFix().actions({ key: "colour", value: "#fff" })).toThrow("Quote it");
});

test.each([
  ["v0.13.3", [], true],
  ["v0.13.1", [], false],
  ["v0.13.3", [oldCrd("failurePolicy")], false],
])("under abort, retry is promised only where it would work (%s)", async (tag, crd, isPromised) => {
  const pinned = chart({ failurePolicy: "abort", jobImage: `rancher/klipper-helm:${tag}` });
  const [{ steps }] = (await reportOn(filesOf([aborted("boom"), pinned, crd]))).findings;
  expect(JSON.stringify(steps).includes("set the policy to retry")).toBe(isPromised);
  expect(JSON.stringify(steps).includes("helm rollback")).toBe(!isPromised);
});

test.each([
  ["docker.io", "https://index.docker.io/v1/"],
  ["registry-1.docker.io", "https://index.docker.io/v1/"],
  ["ghcr.io", "ghcr.io"],
])("a login for %s is stored under %s", async (host, key) => {
  const scene = failing("basic credential not found", chart({ repo: null, chart: `oci://${host}/team/web` }));
  const inspector = new Inspector(sourceOf(filesOf(scene)));
  const { verdict } = await inspector.inspect({ kind: "HelmChart", namespace: "kube-system", name: "web" });
  inspector.close();
  const [{ fields }] = verdict.findings[0].fixes
    .find(({ id }) => id === "login")
    .actions({ username: "a", password: "b" });
  expect(JSON.parse(atob(fields.data[".dockerconfigjson"]))).toEqual({ auths: { [key]: { auth: btoa("a:b") } } });
});

test.each([
  ["a missing CRD", 'no matches for kind "Widget" in version "example.test/v1"'],
  ["a webhook that is gone", 'failed calling webhook "a.test": Post "https://a.b.svc:443/": service "a" not found'],
  ["a policy's no", 'admission webhook "a.test" denied the request: no'],
])("running again comes after the steps for %s", async (_, error) => {
  const report = await reportOn(filesOf(failing(error)));
  expect(report.findings[0].fixes.at(-1)).toMatchObject({ id: "rerun", followsSteps: true });
  expect(formatReport(report).join("\n")).toMatch(/\n {2}- [^]*After that, run the Job again/);
});
