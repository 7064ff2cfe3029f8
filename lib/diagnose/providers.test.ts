import { describe, expect, it } from "vitest";
import {
  type Scene,
  ago,
  chart,
  created,
  failing,
  fileFailed,
  filesOf,
  GUARD_SERVICE,
  GUARD_SILENT,
  installed,
  named,
  outcomeOf,
  POD,
  pod,
  readyPod,
  record,
  reportOn,
  run,
  service,
  unready,
} from "@/fixtures";

const NO_CRDS = "execution error at (web/templates/validate-install-crd.yaml:35:7): Required CRDs are missing.";
const NO_KIND = 'unable to build kubernetes objects: no matches for kind "Issuer" in version "cert-manager.io/v1"';
const installing = (name: string): Scene => run(named(name), POD.running(0.2));
const startingGuard = [GUARD_SERVICE, unready("Deployment", POD.running(0.5), 0.5, named("guard"))];
const outcomeIn = async (scene: Scene, subject?: string): Promise<string> =>
  outcomeOf(await reportOn(filesOf(scene), subject));

describe("what will clear by itself is working", () => {
  it.each<[string, Scene, string?]>([
    ["a chart whose CRD chart is installing", [failing(NO_CRDS), installing("web-crd")]],
    ["a chart whose CRD chart has just installed", [failing(NO_CRDS), installed(named("web-crd"), { minutes: 1.5 })]],
    ["a kind whose provider is installing", [failing(NO_KIND), installing("cert-manager")]],
    ["a webhook whose chart is rolling out", [failing(GUARD_SILENT), startingGuard]],
    [
      "a webhook of no addon's that is starting",
      [failing(GUARD_SILENT), service("guard"), pod("guard", POD.running(0.5), created(0.5))],
    ],
    [
      "a webhook that came up after the last try",
      [failing(GUARD_SILENT), service("guard"), readyPod("guard", "server-1", 0.5)],
    ],
    ["a first install that failed on such a webhook", [failing(GUARD_SILENT), startingGuard, record(1, "failed")]],
    [
      "a file whose kind an installing chart may bring",
      [
        fileFailed("ApplyManifestFailed", "the server could not find the requested resource"),
        run(named("metallb", {}, created(1)), POD.running(0.2)),
      ],
      "Addon/site",
    ],
    [
      "a file whose namespace an installing chart creates",
      [
        fileFailed("ApplyManifestFailed", 'namespaces "shop" not found'),
        run(named("shop", { targetNamespace: "shop", createNamespace: true }), POD.running(0.2)),
      ],
      "Addon/site",
    ],
    [
      "a Helm that was killed once",
      run(
        chart(),
        POD.container("Running", { restartCount: 0, state: { terminated: { exitCode: 137, finishedAt: ago(0.1) } } }),
        "",
      ),
    ],
  ])("%s", async (_, scene, subject) => {
    expect(await outcomeIn(scene, subject)).toBe("working");
  });

  it.each<[string, Scene, string, string?]>([
    [
      "long after the CRD chart installed",
      [failing(NO_CRDS), installed(named("web-crd"), { minutes: 4 })],
      "template-error",
    ],
    [
      "for another error beside a CRD chart",
      [failing("execution error at (web/templates/a.yaml:1:1): set a host"), installing("web-crd")],
      "template-error",
    ],
    [
      "for a webhook pod that stays unready",
      [failing(GUARD_SILENT), service("guard"), pod("guard", POD.running(5), created(5))],
      "webhook-unreachable",
    ],
    [
      "if the next try uninstalls a release that has served",
      [failing(GUARD_SILENT), startingGuard, record(1, "deployed"), record(2, "failed")],
      "webhook-unreachable",
    ],
    [
      "if no try follows",
      [failing(GUARD_SILENT, chart({ failurePolicy: "abort" })), startingGuard, record(1, "failed")],
      "webhook-unreachable",
    ],
    [
      "for a file when no chart is installing",
      [fileFailed("ApplyManifestFailed", "the server could not find the requested resource"), installed()],
      "manifest-rejected",
      "Addon/site",
    ],
  ])("but not %s", async (_, scene, outcome, subject) => {
    expect(await outcomeIn(scene, subject)).toBe(outcome);
  });
});
