import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { archiveFix, sourceFix } from "@/lib/diagnose/offers";
import { isPackaged } from "@/lib/diagnose/overrides";
import type { Rule } from "@/lib/diagnose/rule";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { serverVersionsOf } from "@/lib/kube/nodes";
import { listOf } from "@/lib/kube/text";
import { SPEC_CHECKS } from "@/lib/manifest/spec-checks";
import { failingHostOf, fetchErrorOf } from "./fetch-error";

const NO_CHART =
  /no chart name found|chart "[^"]*" not found in|non-absolute URLs should be|^repo \S+ not found|^path "[^"]*" not found|failed to fetch URL : 404|name unknown|unable to locate any tags|URLtags\/list.*404|FetchReference.*not found|^failed to download "/i;

/** The chart is to come from a server's static folder. */
function explainStatic(chart: ChartSubject): Omit<Detection, "evidence"> {
  const file = chart.spec.chart?.replace(/^.*?\/static\//, "") ?? "";
  if (chart.distribution() === "rke2") {
    const summary = "RKE2's API server does not serve the static folder, as that of k3s does";
    return { summary, fixes: [archiveFix(chart), sourceFix(chart)] };
  }
  const versions = serverVersionsOf(chart.world.view.list("Node"));
  const isShipped = /^charts\/(traefik|gateway-api)[\w-]*-v?\d/.test(file);
  const text =
    isShipped && versions.length > 1
      ? `Each server has only the charts of its own release, and they run ${listOf(versions)}. Finish upgrading them.`
      : isShipped && !isPackaged(chart)
        ? "This HelmChart names the chart of another k3s release, as a copy of an old traefik.yaml does. Name the file that is in /var/lib/rancher/k3s/server/static/charts now, or go back to the packaged file and a HelmChartConfig."
        : isShipped
          ? "A server writes its packaged charts when it starts. Restart the one that lacks the file, and remove any traefik.yaml.skip, which keeps an old release's HelmChart in force."
          : `Any server may be asked, and files are not shared. Copy it to /var/lib/rancher/k3s/server/static/${file} on every one.`;
  return {
    summary: `The server's static folder has no chart ${file.split("/").at(-1)}`,
    steps: [{ text }],
    fixes: isPackaged(chart) ? [] : [sourceFix(chart)],
  };
}

export const chartNotFound: Rule = {
  code: "chart-not-found",
  stage: "fetch",
  severity: "error",
  title: "The chart is not there",
  meaning:
    "The source names a chart that the repository does not have, or gives a bare name with no repository to look in.",
  remedy: "Correct chart, or add repo.",
  chart(chart) {
    if (!chart.isToInstall || chart.isInstalled) return;
    const unserved =
      chart.spec.chart?.includes("KUBERNETES_API") && fetchErrorOf(chart, /: 40[134]\b|^failed to download "/);
    if (unserved) return { ...explainStatic(chart), evidence: [unserved] };
    const logged = fetchErrorOf(chart, NO_CHART);
    const fault = SPEC_CHECKS["chart-not-found"](chart.object);
    if (!logged && (!fault || fault.isLikelyOnly)) return;
    const name = chart.spec.chart ?? "";
    const missing = `${failingHostOf(chart)} has no chart ${name
      .replace(/[?#].*/, "")
      .split("/")
      .at(-1)}`;
    return {
      summary:
        chart.sourceType === "name-only" ? `No repo says where to find the chart ${name}` : (fault?.summary ?? missing),
      steps: fault?.suggestion ? [{ text: fault.suggestion, tool: "editor" }] : [],
      evidence: [fieldEvidence(chart.object, ["spec", "chart"], `chart: ${name}`), ...(logged ? [logged] : [])],
      fixes: [sourceFix(chart)],
    };
  },
};
