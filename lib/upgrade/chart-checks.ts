import { vitalFirst } from "@/lib/change/stakes";
import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Finding, Verdict } from "@/lib/diagnose/finding";
import { overridesOf } from "@/lib/diagnose/overrides";
import { apiRemoved } from "@/lib/diagnose/rules/apply/api-removed";
import { kubeVersionIncompatible } from "@/lib/diagnose/rules/apply/kube-version-incompatible";
import { failurePolicyOverridden } from "@/lib/diagnose/rules/declaration/failure-policy-overridden";
import { jobImagePinned } from "@/lib/diagnose/rules/declaration/job-image-pinned";
import { helmFailed } from "@/lib/diagnose/rules/release/helm-failed";
import { reinstallRisk } from "@/lib/diagnose/rules/release/reinstall-risk";
import { releaseWedged } from "@/lib/diagnose/rules/release/release-wedged";
import { AFTERWARDS, upgradeWouldConflict } from "@/lib/diagnose/rules/release/upgrade-would-conflict";
import { UPGRADE_CODES } from "@/lib/diagnose/upgrade-codes";
import { whoHasSet } from "@/lib/helm/conflicts";
import type { Run } from "@/lib/helm/controller";
import { meetsKubeVersion } from "@/lib/helm/kube-version";
import { isOfConfig } from "@/lib/helm/layers";
import { fromBase64, type Release } from "@/lib/helm/record";
import { identify, splitDocuments } from "@/lib/helm/rendered";
import { isPresent, unique } from "@/lib/kube/collections";
import { parseImage } from "@/lib/kube/image";
import { formatPath, getIn } from "@/lib/kube/json";
import { type NamespacedName, pathOf } from "@/lib/kube/refs";
import { countOf, listOf, sh } from "@/lib/kube/text";
import type { Json } from "@/lib/kube/types";
import { formatVersion, removalOf, type Version } from "@/lib/kube/version";
import { describeRemoved, fateOfPinned } from "./cluster-checks";
import { type UpgradeFinding, upgradeFindingOf, type UpgradeFix } from "./finding";
import type { NextChart } from "./next-chart";

/** What the cluster alone tells of one chart's next run. */

export interface ChartCase extends NextChart {
  to: Version;
  /** Today's. */
  verdict: Verdict;
  /** The revision that is running. Absent if there is none, or it cannot be read. */
  release?: Release;
}

type Check = (chart: ChartCase) => UpgradeFinding | undefined;

const RUN_ON_UNSETTLED: Record<Run["action"], string> = {
  reinstall: "uninstall it, and then install it anew",
  abort: "stop there, and leave it as it is",
  refuse: "fail, since its old records hold the name",
  upgrade: "go over it as it stands",
  install: "install it",
};

export function protectionOf(charts: readonly NamespacedName[]): UpgradeFix {
  return {
    id: "protect",
    label: charts.length === 1 ? "Choose a safer policy" : `Give ${countOf(charts.length, "chart")} a safer policy`,
    intent: { type: "protect", charts: charts.map(({ namespace, name }) => ({ namespace, name })) },
  };
}

/** Those of one of today's findings that ask nothing. */
function fixesOf({ now }: ChartCase, { code, fixes }: Finding): UpgradeFix[] {
  return fixes
    .filter(({ questions, followsSteps }) => !questions?.length && !followsSteps)
    .map(({ id, label }) => ({ id, label, intent: { type: "fix", subject: now.ref, code, fix: id } }));
}

const unsettledRelease: Check = (chart) => {
  const { now, run, verdict } = chart;
  const { newest } = now;
  if (!newest || run.state === "deployed") return undefined;
  const cause = verdict.findings.find(({ severity }) => severity === "error");
  const isUnderWay = verdict.state === "working";
  const first = isUnderWay
    ? { text: "Its Job is still at work. Wait for that, and check again." }
    : {
        text: cause ? `Fix it first. ${cause.summary}.` : "Fix it first.",
        command: sh`refloat check --namespace ${now.ref.namespace}`,
      };
  return upgradeFindingOf(newest.status === "failed" ? helmFailed : releaseWedged, {
    severity: run.action === "upgrade" || isUnderWay ? "warning" : "error",
    summary: `The release is ${newest.status}, and the upgrade's run will ${RUN_ON_UNSETTLED[run.action]}`,
    why: "An upgrade of the cluster runs every chart's Job again. What that does to a release which is not deployed depends on its failure policy.",
    evidence: [
      { source: `Release record ${newest.record.name}`, text: `status: ${newest.status}` },
      ...(cause?.evidence ?? []),
    ],
    steps: [first],
    fixes: cause ? fixesOf(chart, cause) : [],
  });
};

const heldFields: Check = (chart) => {
  const { now, verdict, applyMethod, run } = chart;
  const today = verdict.findings.find(({ code }) => code === upgradeWouldConflict.code);
  if (!today) return undefined;
  const { conflicts } = now.members();
  const held = `${whoHasSet(conflicts.map(({ manager }) => manager))} ${listOf(unique(conflicts.map(({ field }) => field)), 2)}`;
  const { evidence, steps } = today;
  if (applyMethod === "server-side") {
    const summary = `${held}, so the upgrade's run will fail on the conflict, ${AFTERWARDS[run.onFailure]}`;
    return upgradeFindingOf(upgradeWouldConflict, {
      severity: "error",
      summary,
      evidence,
      steps,
      fixes: fixesOf(chart, today),
    });
  }
  return upgradeFindingOf(upgradeWouldConflict, {
    summary: `${held}, and the upgrade will put the chart's value back`,
    why: "The new release lets this chart overwrite the fields that others have set. The run succeeds, and the change that was made by hand is lost.",
    evidence,
    steps,
  });
};

const pinnedJobImage: Check = ({ now, to }) => {
  const today = jobImagePinned.chart?.(now, []);
  if (!today) return undefined;
  const intent = { type: "job-image" as const, charts: [{ namespace: now.ref.namespace, name: now.ref.name }] };
  return upgradeFindingOf(jobImagePinned, {
    severity: "warning",
    summary: `jobImage ${fateOfPinned(now.spec.jobImage ?? "", to)}`,
    evidence: today.evidence,
    steps: today.steps,
    fixes: [{ id: "default-image", label: "Use the cluster's own job image", intent }],
  });
};

function pinsImage(path: string[], value: Json): boolean {
  const [key = "", parent = ""] = path.toReversed();
  if (!value || typeof value === "object" || typeof value === "boolean") return false;
  const isOfImage = path.some((one) => /image/i.test(one));
  if (/(^t|T)ag$|(^d|D)igest$/.test(key)) return isOfImage;
  const { tag, digest } = (/image/i.test(`${parent}.${key}`) && parseImage(String(value))) || {};
  return Boolean(digest ?? (tag && !/^\d{2,5}$/.test(tag)));
}

const pinnedTags: Check = ({ now, isReplaced }) => {
  const pins =
    isReplaced && now.config
      ? overridesOf(now).filter(({ path, value, layer }) => isOfConfig(layer) && pinsImage(path, value))
      : [];
  if (!now.config || pins.length === 0) return undefined;
  const keys = listOf(
    pins.map(({ path }) => formatPath(path)),
    3,
  );
  const lines = pins.map(({ path, value }) => `${formatPath(path)}: ${String(value)}`);
  const chart = { namespace: now.ref.namespace, name: now.ref.name };
  return upgradeFindingOf(UPGRADE_CODES.imageTagPinned, {
    summary: `Your values fix ${keys}, so the new chart will run the image that you have now`,
    evidence: [fieldEvidence(now.config, ["spec"], lines.join("\n"))],
    steps: [
      { text: "Without your tag, today's chart runs its own image until the upgrade. That may be older than yours." },
    ],
    fixes: [
      {
        id: "unpin",
        label: `Remove ${keys}`,
        intent: { type: "move-values", chart, copies: [], removals: pins.map(({ path }) => path) },
      },
    ],
  });
};

/** Its Job takes whatever is newest in the repository. */
export function isFloating({ now }: NextChart): boolean {
  const isPinned = now.spec.version
    ? /^v?\d+\.\d+\.\d+\S*$/.test(now.spec.version)
    : /[:@][^/]+$/.test(now.spec.chart ?? "");
  return (now.sourceType === "repo" || now.sourceType === "oci") && !isPinned;
}

const kubeVersionCeiling: Check = (chart) => {
  const { release, isReplaced, to } = chart;
  const range = getIn(release, ["chart", "metadata", "kubeVersion"]);
  if (isReplaced || typeof range !== "string" || meetsKubeVersion(formatVersion(to), range) !== false) return undefined;
  const { name, version } = release?.chart?.metadata ?? {};
  return upgradeFindingOf(kubeVersionIncompatible, {
    severity: isFloating(chart) ? "warning" : "error",
    summary: `${name} ${version} needs Kubernetes ${range}, so its Job will fail on ${formatVersion(to)}`,
    why: "Helm refuses a chart whose kubeVersion does not fit. The release keeps running, but nothing in it can be changed.",
    evidence: [{ source: "Chart.yaml of the installed chart", text: `kubeVersion: ${range}` }],
    steps: [{ text: "Move to a version of the chart that supports both versions of Kubernetes.", tool: "editor" }],
  });
};

/** Whether the template behind a rendered object can give another API version than it did. */
function choosesApi(document: string, { chart }: Release): boolean {
  const source = /^# Source: [^/\n]+\/(.*)/m.exec(document)?.[1];
  const template = fromBase64(chart?.templates?.find(({ name }) => name === source)?.data);
  return /\.Capabilities\b|^apiVersion:.*\{\{/m.test(template);
}

const removedApis: Check = ({ release, isReplaced, to }) => {
  if (!release || isReplaced) return undefined;
  const manifests = [
    release.manifest,
    ...(release.hooks ?? [])
      .filter(({ events }) => events?.join().includes("upgrade"))
      .map((hook) => `# Source: ${String(hook.path)}\n${hook.manifest}`),
  ];
  const removed = manifests
    .flatMap((manifest) => splitDocuments(manifest ?? ""))
    .flatMap((document) => {
      const object = identify(document);
      return object && removalOf(object, to.minor) ? [{ ...object, isFixed: !choosesApi(document, release) }] : [];
    });
  if (removed.length === 0) return undefined;
  const isFixed = removed.some((one) => one.isFixed);
  const kinds = unique(removed.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`));
  const text = isFixed
    ? "Move to a version of the chart that uses the new API, or turn those objects off in its values."
    : "The chart seems to choose its API by the cluster's version, so it may need nothing. A newer chart makes sure.";
  return upgradeFindingOf(apiRemoved, {
    severity: isFixed ? "error" : "warning",
    summary: `The release holds ${listOf(kinds, 3)}, which v1.${to.minor} does not serve`,
    why: "The Job rewrites old API versions in the stored release, but not in the chart. A chart that renders one again fails on every run.",
    evidence: [
      { source: "The stored manifest", text: unique(removed.map((one) => describeRemoved(one, to))).join("\n") },
    ],
    steps: [{ text, tool: "editor" }],
  });
};

/** It would be uninstalled if the upgrade's run failed, and that can be helped now. */
export function canBeProtected({ now, run }: NextChart): boolean {
  const hasAbort = now.controller().policies.length > 1;
  return run.onFailure === "reinstall" && run.state === "deployed" && hasAbort && now.members().conflicts.length === 0;
}

const unprotected: Check = (chart) => {
  const { now, run, config } = chart;
  if (run.onFailure !== "reinstall" || run.state !== "deployed") return undefined;
  const fixes = canBeProtected(chart) ? [protectionOf([now.ref])] : [];
  if (config && now.policy !== "reinstall")
    return upgradeFindingOf(failurePolicyOverridden, {
      severity: "warning",
      summary: `After the upgrade, its HelmChartConfig replaces failurePolicy: ${now.policy} with reinstall`,
      why: "The new CRDs fill in failurePolicy: reinstall where it is not set, and a HelmChartConfig's policy beats the chart's.",
      evidence: [fieldEvidence(config, ["spec"], `The HelmChartConfig ${pathOf(now.ref)} sets no failurePolicy.`)],
      fixes,
    });
  const today = reinstallRisk.chart?.(now, []);
  if (!today) return undefined;
  const text = "The new release gives this chart a safer policy, but the policy of your HelmChartConfig wins over it.";
  const steps = config && (chart.chart.spec?.failurePolicy ?? "reinstall") !== "reinstall" ? [{ text }] : [];
  const doomed = vitalFirst((now.releaseFacts()?.objects ?? []).filter(({ isKept }) => !isKept));
  const names = doomed.map(({ kind, name }) => `${kind} ${name}`);
  const evidence = [
    ...today.evidence,
    ...(names.length > 0 ? [{ source: "An uninstall deletes", text: listOf(names, 8) }] : []),
  ];
  return upgradeFindingOf(reinstallRisk, { summary: today.summary, evidence, steps, fixes });
};

export function chartFindingsOf(chart: ChartCase): UpgradeFinding[] {
  return [unsettledRelease, heldFields, kubeVersionCeiling, removedApis, pinnedJobImage, pinnedTags, unprotected]
    .map((check) => check(chart))
    .filter(isPresent);
}
