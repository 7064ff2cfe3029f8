import type { FixOffer } from "@/lib/diagnose/fix";
import { simpleFix } from "@/lib/diagnose/offers";
import type { Rule } from "@/lib/diagnose/rule";
import { type Copy, describeCopy, fileEvidence } from "@/lib/diagnose/servers/copies";
import { isImpostor, isShipped, STAGING, startedAtOf } from "@/lib/diagnose/servers/packaged";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import type { Evidence } from "@/lib/diagnose/finding";
import { layersOf, mergeLayers } from "@/lib/helm/layers";
import { parseValues } from "@/lib/helm/values";
import { firstOf } from "@/lib/kube/collections";
import { getIn, leavesOf } from "@/lib/kube/json";

function signOfEdit(copy: Copy): Evidence | undefined {
  const { server, file } = copy;
  if (!isShipped(server, file) || isImpostor(copy)) return undefined;
  const lines = server.distribution === "rke2" ? (file.text?.split("\n") ?? []) : [];
  const added = lines.findIndex((line) => /^ {2}(?:valuesContent|jobImage): *(?!""|$)\S/.test(line));
  if (added !== -1) return fileEvidence(copy, "RKE2's own files do not have this field.", added + 1);
  const startedAt = startedAtOf(server);
  if (!startedAt || !file.modifiedAt || file.modifiedAt < startedAt + STAGING) return undefined;
  const [changed, started] = [file.modifiedAt, startedAt].map((time) => new Date(time).toISOString());
  return fileEvidence(copy, `Changed at ${changed}. The server wrote its files when it started, at ${started}.`);
}

/** Which of a file's values are the user's cannot be told, and a copy of the others changes nothing. */
function keepValuesFixes(addon: AddonSubject): FixOffer[] {
  const { view } = addon.world;
  const [chart, config] = [view.get("HelmChart", addon.ref), view.get("HelmChartConfig", addon.ref)];
  const kept = config ? mergeLayers(layersOf(config, undefined)) : {};
  const values = leavesOf(parseValues(chart?.spec?.valuesContent ?? "").values ?? {})
    // k3s sets the image here, and a copy would hold it back at the next upgrade.
    .filter(({ path }) => getIn(kept, path) === undefined && !(addon.distribution() === "k3s" && path[0] === "image"))
    .map(({ path, value }) => ({ type: "value" as const, path: path.map(String), value, isOverride: true }));
  return values.length > 0 ? [simpleFix("keep-values", "Copy its values to a HelmChartConfig", ...values)] : [];
}

export const packagedFileEdited: Rule = {
  code: "packaged-file-edited",
  stage: "file",
  severity: "warning",
  title: "A packaged file was edited",
  meaning:
    "k3s and RKE2 write their own manifests anew at every start. An edit of one works until then, and is lost without a word.",
  remedy: "Move changed values to a HelmChartConfig. For any other change, fork the file.",
  addon(addon) {
    const edit = firstOf(addon.copies(), (copy) => {
      const sign = signOfEdit(copy);
      return sign && { copy, sign };
    });
    if (!edit) return undefined;
    const isChart = addon.charts().length > 0;
    return {
      summary: `The edit of ${describeCopy(edit.copy)} will be overwritten at the next start`,
      evidence: [edit.sign],
      fixes: keepValuesFixes(addon),
      steps: [
        isChart
          ? {
              text: "A HelmChartConfig keeps values. To keep a change of any other field, use a copy under another name.",
              tool: "fork",
            }
          : addon.ref.name === "coredns"
            ? {
                text: "Put changes of the Corefile in the ConfigMap coredns-custom, which no start overwrites.",
                tool: "hosts",
              }
            : { text: "To keep the change, save a copy of the file under another name, and disable this one." },
      ],
    };
  },
};
