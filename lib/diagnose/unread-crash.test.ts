import { expect, test } from "vitest";
import {
  type Scene,
  addon,
  crashing,
  failing,
  filesOf,
  named,
  ofAddon,
  POD,
  pod,
  reportOn,
  troubled,
  workload,
} from "@/fixtures";

const noNetwork = failing(
  'Kubernetes cluster unreachable: Get "https://10.43.0.1:443/version": dial tcp 10.43.0.1:443: i/o timeout',
  named("shop"),
);
const findingOn = async (scene: Scene, subject?: string) => (await reportOn(filesOf(scene), subject)).findings[0];

test("a packaged addon that crashes with no log waits for the subject that shows the network fault", async () => {
  const storage = [
    addon("local-storage", ["Deployment"]),
    workload("Deployment", "provisioner", false, ofAddon("local-storage")),
    pod("provisioner", POD.crashing()),
  ];
  expect((await findingOn([storage, noNetwork], "Addon/local-storage"))?.blockedBy?.name).toBe("shop");
  expect(
    (await findingOn([storage, failing("boom", named("shop"))], "Addon/local-storage"))?.blockedBy,
  ).toBeUndefined();
});

test("another program gets only a hint, and none if its log tells why it crashes", async () => {
  const unread = await findingOn([troubled(POD.crashing()), noNetwork]);
  expect(unread?.blockedBy).toBeUndefined();
  expect(unread?.steps[0]?.text).toContain("The service network is broken");
  expect(JSON.stringify(await findingOn([crashing("fatal: bad flag"), noNetwork]))).not.toContain("service network");
});
