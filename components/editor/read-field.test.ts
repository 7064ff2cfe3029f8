import { lintManifest } from "@/lib/manifest/lint";
import { expect, test } from "vitest";
import { readField } from "./read-field";

test("set keeps what was typed, and other fields are plain YAML", () => {
  const text = "pin: 0123\ntag: 1.10\nflag: true\ncount: 3\nquoted: '4'\n";
  expect(readField("set", text).value).toEqual({ pin: "0123", tag: "1.10", flag: "true", count: 3, quoted: "4" });
  expect(readField("values", text).value).toEqual({ pin: 83, tag: 1.1, flag: true, count: 3, quoted: "4" });
});

test("in the whole text, a number that changes its digits gets a warning", () => {
  const head = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata: {name: a, namespace: kube-system}\n";
  const problems = lintManifest(
    `${head}spec:\n  chart: oci://a.test/b\n  set:\n    a: 0123\n    b: "0123"\n    c: 0\n`,
  );
  expect(problems).toMatchObject([{ line: 7, severity: "warning", suggestion: expect.stringContaining("quotes") }]);
});
