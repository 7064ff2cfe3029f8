import { describe, expect, it } from "vitest";
import { decodeRelease, encodeRelease, toBase64 } from "./record";
import { releaseFactsOf } from "./release-facts";
import { toRevisions } from "./revisions";

const stored = (kind: string, release?: string) => ({
  apiVersion: "v1",
  kind,
  metadata: { name: "r" },
  data: release === undefined ? undefined : { release },
});

describe("release records", () => {
  const release = { name: "web", config: { greeting: "grüß" }, apply_method: "ssa" };

  it.each(["Secret", "ConfigMap"])("survive a %s, with fields that Refloat does not know", (kind) => {
    expect(decodeRelease(stored(kind, encodeRelease(release, kind)))).toEqual(release);
  });

  it("need not be gzipped", () => {
    expect(decodeRelease(stored("ConfigMap", toBase64(JSON.stringify(release))))).toEqual(release);
  });

  it.each([
    [undefined, "holds no release"],
    ["!!!", "damaged"],
    [toBase64('{"name":"web","hooks":5}'), "damaged"],
    [encodeRelease(release, "ConfigMap").slice(0, 30), "truncated"],
  ])("are refused when they hold %s", (data, message) => {
    expect(() => decodeRelease(stored("ConfigMap", data))).toThrow(message);
  });

  it("are ordered by number, not as text", () => {
    const records = ["9", "10", "2"].map((version) => ({
      ...stored("Secret"),
      metadata: { name: version, labels: { version } },
    }));
    expect(toRevisions(records, "Secret").map(({ number }) => number)).toEqual([10, 9, 2]);
  });
});

describe("releaseFactsOf", () => {
  it("finds objects, images and the hooks that an install runs", () => {
    const manifest = [
      "# Source: web/templates/empty.yaml",
      'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n\n  name: web\nspec:\n  - image: "a.test/web:1"',
      '{"apiVersion":"v1","kind":"PersistentVolumeClaim","metadata":{"name":"data","namespace":"apps","annotations":{"helm.sh/resource-policy":"keep"}}}',
    ].join("\n---\n");
    const hooks = [
      { name: "migrate", events: ["pre-install"] },
      { name: "smoke", events: ["test"] },
    ];
    expect(releaseFactsOf({ name: "web", manifest, hooks })).toMatchObject({
      objects: [
        { kind: "Deployment", name: "web", isKept: false },
        { name: "data", namespace: "apps", isKept: true },
      ],
      images: ["a.test/web:1"],
      hooks: [{ name: "migrate" }],
    });
  });
});
