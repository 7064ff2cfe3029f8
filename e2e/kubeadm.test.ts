import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { parse } from "yaml";
import type { JsonMap } from "@/lib/kube/types";
import { kubeletRemedy } from "@/lib/site/kubelet/remedy";
import { KUBELET_FLAGS, type Setting } from "@/lib/site/kubelet/settings";
import { toYaml } from "@/lib/yaml/write";
import { findPrograms } from "./sandbox/programs";

const { kubeadm } = findPrograms();
const kubelet = join(dirname(kubeadm), "kubelet");
const folder = mkdtempSync(join(tmpdir(), "refloat-kubeadm-"));
afterAll(() => rmSync(folder, { recursive: true }));

const SETTINGS: Setting[] = [
  { name: "staticPodPath", value: "/etc/custom pods" },
  { name: "maxPods", value: 150 },
  { name: "serializeImagePulls", value: false },
  { name: "evictionHard", value: { "memory.available": "200Mi", "nodefs.available": "5%" } },
];

/** Adds what a patch leaves to the file that it is merged into. Validating a join contacts nothing. */
function validate(patch: JsonMap): { status: number | null; stderr: string } {
  const file = join(folder, "join.yaml");
  const bootstrapToken = {
    apiServerEndpoint: "127.0.0.1:6443",
    token: "abcdef.0123456789abcdef",
    unsafeSkipCAVerification: true,
  };
  const nodeRegistration = {
    name: "worker",
    criSocket: `unix://${folder}/cri.sock`,
    ...(patch.nodeRegistration as JsonMap),
  };
  writeFileSync(file, toYaml({ ...patch, discovery: { bootstrapToken }, nodeRegistration }));
  return spawnSync(kubeadm, ["config", "validate", "--config", file], { encoding: "utf8" });
}

const joins = kubeletRemedy(SETTINGS, { platform: "kubeadm" }).forms.map(({ content }) => content);
const kindPatches: string[] = parse(
  kubeletRemedy(SETTINGS, { platform: "kind" }).forms[0]!.content,
).kubeadmConfigPatches;

test.each([...joins, ...kindPatches])("kubeadm accepts generated configuration %#", (content) => {
  const { status, stderr } = validate(parse(content));
  expect(status, stderr).toBe(0);
});

test("kubeadm refuses one version's shape under the other's name", () => {
  expect(validate(parse(joins[0]!.replace("v1beta3", "v1beta4"))).status).not.toBe(0);
});

test.skipIf(!existsSync(kubelet))("the kubelet has every flag that Refloat offers", () => {
  const { stdout } = spawnSync(kubelet, ["--help"], { encoding: "utf8" });
  expect(KUBELET_FLAGS.filter(({ flag }) => !new RegExp(`^ +(?:-\\w, )?--${flag} `, "m").test(stdout))).toEqual([]);
});
