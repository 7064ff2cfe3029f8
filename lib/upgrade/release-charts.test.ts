import { archive } from "@/fixtures";
import { writeTarGz } from "@/lib/helm/tar";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { readReleaseCharts } from "./release-charts";

const root = mkdtempSync(join(tmpdir(), "refloat-release-"));
afterAll(() => rmSync(root, { recursive: true }));

function folderOf(files: Record<string, string | Buffer>): string {
  const folder = mkdtempSync(join(root, "charts-"));
  for (const [path, body] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), body);
  }
  return folder;
}

function tarOf(files: Record<string, string | Buffer>): Buffer {
  return gunzipSync(writeTarGz(new Map(Object.entries(files).map(([path, body]) => [path, Buffer.from(body)]))));
}

/** A frame with RKE2's window of 32 MiB, whose blocks are stored as they are. */
function zstdOf(data: Buffer): Buffer {
  const parts: Buffer[] = [Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 15 << 3])];
  for (let at = 0; at < data.length; at += 1000) {
    const [block, header] = [data.subarray(at, at + 1000), Buffer.alloc(3)];
    header.writeUIntLE((block.length << 3) | Number(at + 1000 >= data.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

const manifest = (name: string, spec: string): string =>
  `apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: ${name}\nspec:\n  ${spec}\n`;
const packed = (version: string): Buffer =>
  Buffer.from(archive("traefik", { "Chart.yaml": `name: traefik\nversion: ${version}\n` }), "base64");

describe("an images tarball", () => {
  const images = ["rancher/klipper-helm:v0.13.3", "rancher/rke2-runtime:v1.35.7-rke2r1"];
  const index = {
    "manifest.json": JSON.stringify(images.map((image, i) => ({ RepoTags: [image], Layers: [`blobs/${i}`] }))),
  };
  const runtime = tarOf({
    "bin/kubelet": Buffer.alloc(300_000, 1),
    "charts/rke2-coredns.yaml": manifest("rke2-coredns", `chartContent: ${archive("rke2-coredns")}`),
    "charts/rke2-gone.yaml": "# rke2-gone has been removed\n",
  });
  const layers = { "blobs/0": tarOf({ "usr/bin/helm": "x" }), "blobs/config": "{}", "blobs/1": runtime };
  const whole = tarOf({ ...index, ...layers });

  test.each<[string, Buffer]>([
    ["a.tar.zst", zstdOf(whole)],
    ["a.tar.gz", gzipSync(whole)],
    ["index-last.tar", tarOf({ ...layers, ...index })],
    ["packed-layer.tar", tarOf({ ...index, "blobs/1": gzipSync(runtime) })],
    [
      "cut-after-the-charts.tar.zst",
      zstdOf(tarOf({ ...index, ...layers, more: Buffer.alloc(500_000) })).subarray(0, 600_000),
    ],
  ])("gives its charts, images and version: %s", async (name, body) => {
    const release = await readReleaseCharts(join(folderOf({ [name]: body }), name));
    expect([...release.charts.keys()]).toEqual(["rke2-coredns"]);
    expect(release).toMatchObject({ images, version: { minor: 35, patch: 7, distribution: "rke2" } });
  });

  test.each<[string, Buffer, string]>([
    ["cut.tar.zst", zstdOf(whole).subarray(0, 100_000), "is not a whole images tarball"],
    ["cut.tar.gz", gzipSync(whole).subarray(0, 400), "it ends too early"],
    ["page.tar.zst", Buffer.from("<html>Not Found</html>"), "its zstd data cannot be decoded"],
    ["other.tar", tarOf({ "a.txt": "a" }), "it has no manifest.json"],
    ["k3s.tar", tarOf({ "manifest.json": '[{"RepoTags":["a:1"]}]' }), "holds no HelmChart manifest"],
  ])("is refused: %s", (name, body, message) =>
    expect(readReleaseCharts(folderOf({ [name]: body }))).rejects.toThrow(message),
  );
});

describe("a folder", () => {
  const archives = { "static/traefik-9.0.0.tgz": packed("9.0.0"), "static/traefik-10.0.0.tgz": packed("10.0.0") };
  const traefik = manifest("traefik", "chart: https://%{KUBERNETES_API}%/static/charts/traefik-9.0.0.tgz");

  test("gives the archive that the manifest names, however that was saved", async () => {
    const others = { "coredns.yaml": "ip: [%{CLUSTER_DNS_LIST}%]", "README.md": "" };
    const { charts } = await readReleaseCharts(
      folderOf({ ...archives, ...others, "traefik.yaml": `\ufeff${traefik.replaceAll("\n", "\r\n")}` }),
    );
    expect(charts.get("traefik")?.archive).toEqual(packed("9.0.0"));
  });

  test("gives the newest where none is named", async () =>
    expect((await readReleaseCharts(folderOf(archives))).charts.get("traefik")).toEqual({ archive: packed("10.0.0") }));

  test.each<[Record<string, string>, string]>([
    [{}, "holds no HelmChart manifest"],
    [{ "a.yaml": `${traefik}  x: [` }, "a.yaml does not parse"],
    [{ "a.yaml": manifest("a", "chartContent: AAAA") }, "The chartContent of a.yaml is not a gzip archive"],
    [{ "a.tgz": "text" }, "a.tgz is not a gzip archive"],
  ])("is refused: %#", (files, message) => expect(readReleaseCharts(folderOf(files))).rejects.toThrow(message));

  test("must exist", () => expect(readReleaseCharts(join(root, "none"))).rejects.toThrow("no such file"));
});
