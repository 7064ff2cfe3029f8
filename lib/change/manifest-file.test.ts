import { addon, chart, filesOf, ofAddon, sourceOf } from "@/fixtures";
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { type ManifestFile, manifestFileOf } from "./manifest-file";

function manifest(namespace: string | undefined, version: string): string {
  const place = namespace ? `  namespace: ${namespace}\n` : "";
  return `apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: web\n${place}spec:\n  version: ${version}\n`;
}

async function download(text: string, original?: string): Promise<ManifestFile> {
  const checksum = createHash("sha256")
    .update(original ?? "")
    .digest("hex");
  const source = sourceOf(filesOf([chart({}, ofAddon("site")), addon("site", ["HelmChart"], { spec: { checksum } })]));
  await source.ready();
  return manifestFileOf(source.state, { text, base: manifest("kube-system", "v1"), original });
}

test.each(["prod", undefined])("a whole file leaves alone a namesake in the namespace %s", async (namespace) => {
  const fileWith = (version: string): string => `${manifest(namespace, "v1")}---\n${manifest("kube-system", version)}`;
  expect((await download(manifest("kube-system", "v2"), fileWith("v1"))).content).toBe(fileWith("v2"));
});

test("a file that defines the object twice is refused", async () => {
  const one = manifest("kube-system", "v1");
  await expect(download(manifest("kube-system", "v2"), `${one}---\n${one}`)).rejects.toThrow("more than once");
});

test("a download names the namespace that Apply would use", async () => {
  expect((await download(`---\n${manifest(undefined, "v2")}`)).content).toBe(`---\n${manifest("kube-system", "v2")}`);
  expect((await download(manifest("prod", "v2"))).content).toBe(manifest("prod", "v2"));
});
