import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { placeOf } from "./pages";

function labelsAt(address: string) {
  const { pathname, searchParams } = new URL(address, "http://localhost");
  const { section, page } = placeOf(pathname, searchParams);
  return [section?.label, page?.label];
}

test.each([
  ["/?q=web", "Overview", "Overview"],
  ["/subjects/HelmChart/kube-system/web/logs", "Overview", undefined],
  ["/air-gap?tab=build&subject=x", "Air gap", "Build registries.yaml"],
  ["/air-gap?tab=unheard-of", "Air gap", "Images"],
  ["/files?server=one", "Overview", undefined],
  ["/hosts", "Air gap", "Host names"],
  ["/new?paste=1", "Tools", "Check a file"],
])("%s is under %s", (address, ...labels) => {
  expect(labelsAt(address)).toEqual(labels);
});

test("every page has a place in the navigation", () => {
  const folders = readdirSync("app/(dashboard)").filter((name) => !name.includes("."));
  expect(folders.filter((name) => !labelsAt(`/${name}`)[1])).toEqual(["files", "subjects"]);
});
