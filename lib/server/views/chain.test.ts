import { expect, onTestFinished, test } from "vitest";
import {
  type Scene,
  annotated,
  chart,
  condition,
  ago,
  failing,
  filesOf,
  installed,
  ofAddon,
  object,
  ofRelease,
  POD,
  sourceOf,
  troubled,
  workload,
} from "@/fixtures";
import { appliedAddon, CONFIG_MAP, servers } from "@/fixtures/servers";
import { Inspector } from "@/lib/inspect/inspector";
import { chainOf } from "./chain";
import { logsOf } from "./logs";

async function pageOf(scene: Scene, without?: string[]) {
  const inspector = new Inspector(sourceOf(filesOf(scene, without)));
  onTestFinished(() => inspector.close());
  await inspector.settled();
  const [{ subject, verdict }] = inspector.all();
  return { chain: chainOf(subject!, verdict, () => undefined), logs: await logsOf(inspector, subject!) };
}

const ready = [installed(), workload("Deployment", "web", true, ofRelease("web"))];
const deadApi = object(
  "apiregistration.k8s.io/v1",
  "APIService",
  "/v1.example.test",
  { spec: { service: { namespace: "kube-system", name: "web" } } },
  condition("Available", "False", { reason: "ServiceNotFound", message: "not present", lastTransitionTime: ago(10) }),
  ofRelease("web"),
);

test.each<[string, string, Scene]>([
  ["1 of 1 pods ready", "ok", ready],
  [
    "2 of 3 pods ready",
    "broken",
    troubled(POD.crashing(), { owner: { spec: { replicas: 3 }, status: { readyReplicas: 2 } } }),
  ],
  ["Rollout unfinished", "broken", troubled(POD.crashing(), { owner: { status: { replicas: 2, readyReplicas: 1 } } })],
  ["API not available", "broken", [ready, deadApi]],
])("the chain's last link reads %s", async (detail, status, scene) => {
  expect((await pageOf(scene)).chain.at(-1)).toEqual({ name: "Workloads", status, detail });
});

test.each<[string[], Scene, string[]]>([
  [[], failing("boom"), []],
  [["Secret"], failing("boom"), ["Release"]],
  [["Pod"], failing("boom"), ["Pod"]],
  [["Job", "Pod", "Secret", "Deployment"], ready, ["Job", "Pod", "Release", "Workloads"]],
  // The release holds none.
  [["StatefulSet"], installed(), []],
])("without %j, a link that cannot be seen is not called absent", async (without, scene, names) => {
  const { chain } = await pageOf(scene, without);
  expect(chain.filter(({ detail }) => detail === "Not visible").map(({ name }) => name)).toEqual(names);
});

test("a release that can be seen to be absent is called so", async () => {
  expect((await pageOf(failing("boom"))).chain.at(-2).detail).toBe("None");
});

test("the logs open on the failing application, also where the finding quotes none of it", async () => {
  const { logs } = await pageOf(troubled(POD.crashing()));
  expect([logs.sources[0].label, logs.preferred?.pod]).toEqual(["Deployment web", "web-x1"]);
  expect((await pageOf(failing("boom"))).logs.sources[0].label).toBe("Install Job");
});

test("an inferred chart gets no tick, and no word on how it was made", async () => {
  const { chain } = await pageOf(installed(chart({}, annotated({ "helmcharts.refloat.io/inferred-from": "a-pod" }))));
  expect(chain.slice(0, 2)).toEqual([
    { name: "File", status: "unknown", detail: "Not visible" },
    { name: "HelmChart", status: "unknown", detail: "Inferred from its pod" },
  ]);
});

test.each([
  [{ "app.yaml": CONFIG_MAP }, "ok", "app.yaml"],
  [{}, "idle", "app.yaml is on no server"],
])("the chain's File link, with the files %j, is %s", async (manifests, status, detail) => {
  const inspector = new Inspector(
    sourceOf(filesOf([appliedAddon("app"), installed(chart({}, ofAddon("app"))), servers({ manifests })])),
  );
  onTestFinished(() => inspector.close());
  await inspector.settled();
  const links = inspector
    .all()
    .filter(({ verdict }) => verdict.kind !== "Server")
    .map(({ subject, verdict }) => chainOf(subject!, verdict, () => "healthy")[0]);
  expect(links).toMatchObject([
    { status, detail },
    { status, detail },
  ]);
});
