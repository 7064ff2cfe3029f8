import { expect, it } from "vitest";
import { chart, config, failing, filesOf, ofAddon, reportOn } from "@/fixtures";
import { formatReport } from "@/lib/cli/check-text";

const packaged = chart({ valuesContent: "image: {tag: 3.3.2}" }, ofAddon("traefik"));
const stopped = (message: string): string => `execution error at (traefik/templates/a.yaml:4:8): ERROR: ${message}`;
const OVERRIDES =
  "logs: {level: DEBUG}\nimage: {tag: 2.11.10}\nports: {web: {redirectTo: {port: websecure}}}\npassword: planted-secret";

async function findingOn(error: string, owner = packaged) {
  const report = await reportOn(filesOf([failing(error, owner), config({ valuesContent: OVERRIDES })]));
  return { report, ...report.findings[0] };
}

it("shows a packaged chart's overrides first, and suspects those that replace a packaged value", async () => {
  const { evidence, fixes, report } = await findingOn(
    stopped("This version of the Chart only supports Traefik Proxy v3"),
  );
  expect(evidence?.[0]?.text.split("\n")[0]).toBe('image.tag: "2.11.10"   (packaged: "3.3.2")');
  expect(fixes?.[0]?.label).toBe("Remove image.tag from the HelmChartConfig");
  expect(JSON.stringify(report)).not.toContain("planted");
});

it("suspects the key that the error names", async () => {
  const { fixes } = await findingOn(stopped("redirectTo syntax has been removed in v34 of this Chart."));
  expect(fixes?.[0]?.label).toBe("Remove ports.web.redirectTo from the HelmChartConfig");
});

it("quotes Helm first for a chart of the user's own", async () => {
  expect((await findingOn(stopped("no"), chart())).evidence?.[0]?.source).toContain("Log of");
});

it("prints a command of its own for each fix", async () => {
  const { report, fixes } = await findingOn(stopped("redirectTo has been removed"));
  const commands = formatReport(report).flatMap((line) => /refloat fix .*/.exec(line) ?? []);
  expect(commands).toHaveLength(fixes?.length ?? 0);
  expect(commands.slice(0, 2)).toEqual(["refloat fix kube-system/web", "refloat fix kube-system/web --fix value"]);
});
