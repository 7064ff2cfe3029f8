import { addon, chart, filesOf, ofAddon, sourceOf } from "@/fixtures";
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { type ManifestFile, manifestFileOf } from "./manifest-file";

function manifest(namespace: string | undefined, version: string): string {
  const place = namespace ? `  namespace: ${namespace}\n` : "";
  return `apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: web\n${place}spec:\n  version: ${version}\n`;
}

async function download(text: string, original?: string, base = manifest("kube-system", "v1")): Promise<ManifestFile> {
  const checksum = createHash("sha256")
    .update(original ?? "")
    .digest("hex");
  const source = sourceOf(filesOf([chart({}, ofAddon("site")), addon("site", ["HelmChart"], { spec: { checksum } })]));
  await source.ready();
  return manifestFileOf(source.state, { text, base, original });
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

test("a change that has been applied still gets into the file, without the server's defaults", async () => {
  const live = `${manifest("kube-system", "v2")}  failurePolicy: reinstall\n`;
  const file = (version: string): string => `${manifest("kube-system", version)}  misspelt: kept\n`;
  const { content, advice } = await download(live, `${file("v1")}  bootstrap: true\n`, live);
  expect([content, advice]).toEqual([file("v2"), expect.stringContaining("with your change")]);
  expect((await download(live, file("v2"), live)).advice).toContain("the file unchanged");
});

test("a download that kubectl cannot record is applied on the server's side", async () => {
  const sized = (bytes: number): string => `${manifest("prod", "v1")}  chartContent: ${"A".repeat(bytes)}\n`;
  expect((await download(sized(200_000))).advice).toContain("Use kubectl apply, or");
  expect((await download(sized(270_000))).advice).toContain("Use kubectl apply --server-side, or");
});

test("values that a snapshot left out are not downloaded", async () => {
  const text = `${manifest("prod", "v1")}  valuesContent: "@withheld line 1 column 2: Bad"\n`;
  await expect(download(text)).rejects.toThrow("left out these values");
});
