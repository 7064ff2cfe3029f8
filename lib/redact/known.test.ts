import { describe, expect, it } from "vitest";
import fc from "fast-check";
import { knowingMasker } from "./known";
import { subjectMasker } from "./subject";
import { MASK } from "./text";

describe("knowingMasker", () => {
  const secret = `planted, "it's" a/b`;

  it.each([
    ["as it is", secret],
    ["in base64", btoa(secret)],
    ["in JSON", JSON.stringify(secret).slice(1, -1)],
    ["in a shell trace", `planted\\, "it'\\''s" a/b`],
    ["in a query", new URLSearchParams({ s: secret }).toString().slice(2)],
    ["in a path", encodeURIComponent(secret)],
  ])("finds a secret %s", (_, form) => {
    expect(knowingMasker([secret]).text(`saw ${form} here`)).toBe(`saw ${MASK} here`);
  });

  it("finds each line of a key", () => {
    expect(knowingMasker(["first-line\nsecond-line\n"]).text("  second-line")).toBe(`  ${MASK}`);
  });

  it("does not garble a message with secrets that are everyday words or public names", () => {
    const message = "failed to install grafana: no such host";
    expect(knowingMasker(["install", "no", "grafana"], ["grafana"]).text(message)).toBe(message);
  });

  it("leaves no secret behind, whatever it is made of", () => {
    const planted = fc.string({ unit: "grapheme" }).map((tail) => `planted${tail}`);
    fc.assert(
      fc.property(planted, (one) => void expect(knowingMasker([one]).text(`a ${one} b`)).not.toContain("planted")),
      { seed: 7 },
    );
  });
});

it("a chart's masker knows what older revisions held at its secret set keys", () => {
  const spec = { set: { "db.conn": "NewSecret22", "image.tag": "second" } };
  const chart = { apiVersion: "helm.cattle.io/v1", kind: "HelmChart", metadata: { name: "web" }, spec };
  const releases = [{ config: { db: { conn: "OldSecret11" }, image: { tag: "first" } }, secrets: [] }];
  expect(subjectMasker({ chart, releases }).text("OldSecret11 first")).toBe(`${MASK} first`);
});
