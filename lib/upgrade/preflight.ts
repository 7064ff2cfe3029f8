import { upgradeWouldConflict } from "@/lib/diagnose/rules/release/upgrade-would-conflict";
import { unreadable } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { isChart } from "@/lib/inspect/kinds";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { groupBy, isPresent, unique } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { fullImageName, parseImage } from "@/lib/kube/image";
import { keyOf, type ObjectRef } from "@/lib/kube/refs";
import { countOf, listOf, plainText } from "@/lib/kube/text";
import { compareVersions, formatVersion, type Version } from "@/lib/kube/version";
import { subjectMasker } from "@/lib/redact/subject";
import type { Masker } from "@/lib/redact/tree";
import { canBeProtected, type ChartCase, chartFindingsOf, isFloating, protectionOf } from "./chart-checks";
import { addonFindingsOf, clusterFindingsOf, clusterNotesOf } from "./cluster-checks";
import { bySeverity, type NewImage, type Preflight, type UpgradeFinding, type UpgradeReport } from "./finding";
import { nextChartOf } from "./next-chart";
import type { ChartRehearsal } from "./rehearse-chart";
import { rehearseRelease, type ReleaseSettings } from "./rehearse-release";
import type { ReleaseCharts } from "./release-charts";
import { upgradeOf } from "./target";

/** Says what an upgrade of k3s or RKE2 would break. It writes nothing. */

export interface PreflightRequest extends ReleaseSettings {
  /** Default: the version of a system-upgrade-controller Plan. */
  to?: string;
  charts?: ReleaseCharts;
  /** How this user can give them. */
  chartsCure: string;
}

const STATES = { error: "stuck", warning: "warning", info: "healthy" } as const;

async function casesOf(inspector: Inspector, to: Version, charts?: ReleaseCharts): Promise<ChartCase[]> {
  const cases: ChartCase[] = [];
  for (const { subject, verdict } of inspector.all()) {
    if (!isChart(subject) || subject.isIgnored || !subject.isToInstall) continue;
    const running = subject.revisions.find(({ status }) => status === "deployed") ?? subject.newest;
    const release = running && (await inspector.evidence.releases.read(running).catch(unreadable));
    cases.push({ ...nextChartOf(subject, to, charts), to, verdict, release });
  }
  return cases.sort((a, b) => a.now.ref.name.localeCompare(b.now.ref.name));
}

/** Today's conflicts were worked out from the old chart. The API server's answer about the new one settles them. */
function findingsOf(chart: ChartCase, rehearsal?: ChartRehearsal): UpgradeFinding[] {
  const own = chartFindingsOf(chart);
  if (!rehearsal) return own;
  const foreseen = own.find(({ code, severity }) => code === upgradeWouldConflict.code && severity === "error");
  const met = rehearsal.findings.find(({ code }) => code === "field-conflict");
  const spare = met ? foreseen && met : rehearsal.isTried && foreseen;
  return [...own, ...rehearsal.findings].filter((finding) => finding !== spare);
}

function reportOf(
  { kind, namespace, name }: ObjectRef,
  findings: UpgradeFinding[],
  masker: Masker,
  unchecked: string[] = [],
): UpgradeReport {
  const masked = findings.toSorted(bySeverity).map((finding): UpgradeFinding => {
    const own = (text: string): string =>
      masker.sentence(
        plainText(text),
        finding.evidence.map((one) => plainText(one.text)),
      );
    return {
      ...finding,
      summary: own(finding.summary),
      evidence: finding.evidence.map((one) => ({
        ...one,
        source: own(one.source),
        text: masker.text(plainText(one.text)),
      })),
      steps: finding.steps.map((step) => ({ ...step, text: own(step.text) })),
      fixes: finding.fixes.map((fix) => ({ ...fix, label: plainText(fix.label) })),
    };
  });
  const state = STATES[masked[0]?.severity ?? "info"];
  return {
    kind,
    namespace,
    name,
    state,
    findings: masked,
    unchecked: unchecked.map((text) => masker.sentence(plainText(text))),
  };
}

/** A site may have put another registry's name on an image. */
function imageIdOf(image: string): string {
  const { repository = image, tag } = parseImage(image) ?? {};
  return `${repository.split("/").slice(-2).join("/")}:${tag}`;
}

function newImagesOf(uses: { image: string; chart?: string }[], cases: ChartCase[], inTarballs: string[]): NewImage[] {
  const facts = cases.flatMap(({ now }) => now.releaseFacts() ?? []);
  const present = new Set(
    facts.flatMap(({ images, inferredImages }) => [...images, ...inferredImages]).map(fullImageName),
  );
  const packed = new Set(inTarballs.map(imageIdOf));
  const jobImages = inTarballs
    .filter((image) => /\/klipper-helm:/.test(image))
    .map((image) => ({ image, chart: undefined }));
  return [...groupBy([...uses, ...jobImages], ({ image }) => fullImageName(plainText(image)))]
    .filter(([image]) => !present.has(image))
    .map(([image, some]) => ({
      image,
      charts: unique(some.flatMap(({ chart }) => chart ?? [])),
      isInTarball: packed.has(imageIdOf(image)),
    }))
    .sort((a, b) => Number(a.isInTarball) - Number(b.isInTarball) || a.image.localeCompare(b.image));
}

function namesOf(cases: readonly ChartCase[]): string {
  return listOf(
    cases.map(({ now }) => now.ref.name),
    8,
  );
}

function whereToGetCharts(to: Version): string {
  const version = formatVersion(to);
  return to.distribution === "rke2"
    ? `They are in rke2-images-core.linux-ARCH.tar.zst, among the files of the release ${version}.`
    : `Take manifests/traefik.yaml from k3s-io/k3s at ${version}, and the archives that it names from assets/ in k3s-io/k3s-charts.`;
}

function gapsOf(cases: readonly ChartCase[], to: Version, { charts, chartsCure }: PreflightRequest): string[] {
  const missing = cases.filter(({ isReplaced, given }) => isReplaced && !given?.archive);
  const overridden = missing.filter(({ now }) => now.config);
  const floating = cases.filter(isFloating);
  const unread = cases.filter(({ now, release }) => now.newest && !release);
  return [
    missing.length > 0 &&
      [
        `The new ${missing.length === 1 ? "version" : "versions"} of ${namesOf(missing)} ${charts ? "are not among the charts that you gave" : "were not rehearsed"}: whether they render, what they delete and which images they need is not known.`,
        overridden.length > 0 && `Nor is it known which of your values for ${namesOf(overridden)} they ignore.`,
        !charts && chartsCure,
        whereToGetCharts(to),
      ]
        .filter(isPresent)
        .join(" "),
    floating.length > 0 &&
      `No one version is named for ${namesOf(floating)}, so the upgrade's run takes the newest chart in the repository. Set spec.version to stay with today's.`,
    unread.length > 0 &&
      `The release of ${namesOf(unread)} cannot be read, so its APIs and kubeVersion were not checked.`,
  ].filter(isPresent);
}

/** The inspector must have settled. Throws a Failure if there is no target, or the charts are of another. */
export async function preflightOf(inspector: Inspector, request: PreflightRequest): Promise<Preflight> {
  const { source } = inspector;
  const { charts } = request;
  const upgrade = await upgradeOf(source, request.to);
  const { running, to } = upgrade;
  if (charts?.version && compareVersions({ ...charts.version, build: to.build }, to) !== 0)
    throw new Failure(
      "invalid",
      `The charts are those of ${formatVersion(charts.version)}, and the target is ${formatVersion(to)}.`,
    );
  const cases = await casesOf(inspector, to, charts);
  const { results, helmFault } = await rehearseRelease(inspector, upgrade, cases, request);

  const plain = subjectMasker({});
  const reports = [
    reportOf({ kind: "Cluster", namespace: "", name: source.name }, clusterFindingsOf(source.state, upgrade), plain),
  ];
  for (const { verdict } of inspector.all()) {
    const addon = verdict.kind === "Addon" && source.state.get("Addon", verdict);
    if (addon) reports.push(reportOf(verdict, addonFindingsOf(addon, to), plain));
  }
  const [rehearsed, images, atRisk] = [[] as string[], [] as { image: string; chart: string }[], [] as ChartCase[]];
  for (const chart of cases) {
    const { ref } = chart.now;
    const result = results.get(chart);
    const rehearsal = typeof result === "object" ? result : undefined;
    const findings = findingsOf(chart, rehearsal);
    if (findings.length === 0 && !result) continue;
    const masker = subjectMasker(
      await secretHoldersOf(inspector, ref, { releases: rehearsal && [rehearsal.rendered] }),
    );
    reports.push(
      reportOf(ref, findings, masker, typeof result === "string" ? [`Not rehearsed. ${result}`] : result?.unchecked),
    );
    if (rehearsal) rehearsed.push(plainText(`${ref.name} ${rehearsal.basis}`));
    // A guess that the masker would hide is a secret of the same form.
    images.push(
      ...(rehearsal?.images ?? []).flatMap((image) => (masker.text(image) === image ? { image, chart: ref.name } : [])),
    );
    const isOffered = findings.some(({ fixes }) => fixes.some(({ id }) => id === "protect"));
    if (isOffered || (rehearsal?.failsRelease && canBeProtected(chart))) atRisk.push(chart);
  }

  const subjects = reports
    .filter(({ findings }) => findings.length > 0)
    .sort((a, b) => bySeverity(a.findings[0], b.findings[0]));
  const stuck = inspector
    .all()
    .filter(
      ({ verdict }) =>
        verdict.state === "stuck" && !subjects.some((one) => keyOf(one) === keyOf(verdict) && one.state === "stuck"),
    );
  const unknown = cases.filter(({ now, verdict, release }) => !release && (now.newest || verdict.state === "unknown"));
  const isOnlyRendered = results.size > 0 && !helmFault && (!source.client || request.isReadOnly);
  return {
    from: running[0] && formatVersion(running[0]),
    to: formatVersion(to),
    subjects,
    protection: atRisk.length > 0 ? protectionOf(atRisk.map(({ now }) => now.ref)) : undefined,
    rehearsed,
    images: newImagesOf(images, cases, charts?.images ?? []),
    notes: [
      ...upgrade.notes,
      ...clusterNotesOf(source.state, upgrade),
      stuck.length > 0 &&
        `${countOf(stuck.length, "addon is", "addons are")} stuck already, apart from the upgrade: ${listOf(
          stuck.map(({ verdict }) => verdict.name),
          6,
        )}.`,
    ]
      .filter(isPresent)
      .map(plainText),
    unchecked: [
      ...upgrade.unchecked,
      ...gapsOf(cases, to, request),
      helmFault && `No chart was rendered, so failures, deletions and images were not checked. ${helmFault}`,
      isOnlyRendered &&
        "The charts were rendered with no API server, so what they look up was empty. Refused fields, conflicts and objects of other owners were not checked.",
      ...reports.flatMap(({ name, unchecked }) => unchecked.map((text) => `${name}: ${text}`)),
      ...source.status().hidden,
    ]
      .filter(isPresent)
      .map(plainText),
    hidden: source.status().hidden,
    isIncomplete:
      inspector.isBlind() ||
      unknown.length > 0 ||
      Boolean(helmFault) ||
      [...results.values()].some((one) => typeof one === "string"),
  };
}
