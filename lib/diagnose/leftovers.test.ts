import { expect, it } from "vitest";
import { type Scene, chart, filesOf, record, sourceOf } from "@/fixtures";
import { Inspector } from "@/lib/inspect/inspector";

async function leftoversIn(scene: Scene, without?: string[]) {
  const inspector = new Inspector(sourceOf(filesOf(scene, without)));
  await inspector.settled();
  inspector.close();
  return inspector.leftovers();
}

const halfGone = [record(1, "superseded"), record(2, "uninstalling")];

it("tells of a release that a deleted chart left uninstalling", async () => {
  const [leftover, ...others] = await leftoversIn(halfGone);
  expect(others).toEqual([]);
  expect(leftover?.steps.map(({ command }) => command)).toEqual([
    "helm uninstall web --namespace kube-system --no-hooks",
    "helm rollback web 2 --namespace kube-system --no-hooks",
  ]);
});

it.each<[string, Scene, string[]?]>([
  ["a release that its chart still declares", [halfGone, chart()]],
  ["an uninstall that is under way", record(1, "uninstalling", { minutes: 1 })],
  ["a release that has moved on", [halfGone, record(3, "deployed")]],
  ["a release whose chart may be out of sight", halfGone, ["HelmChart"]],
])("is silent on %s", async (_, scene, without) => {
  expect(await leftoversIn(scene, without)).toEqual([]);
});
