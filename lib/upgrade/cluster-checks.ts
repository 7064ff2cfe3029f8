import { fieldEvidence } from "@/lib/diagnose/evidence";
import type { Evidence } from "@/lib/diagnose/finding";
import { apiRemoved } from "@/lib/diagnose/rules/apply/api-removed";
import { jobImagePinned } from "@/lib/diagnose/rules/declaration/job-image-pinned";
import { fileNameOf } from "@/lib/diagnose/subjects/addon";
import { UPGRADE_CODES } from "@/lib/diagnose/upgrade-codes";
import { isPresent } from "@/lib/kube/collections";
import { parseImage } from "@/lib/kube/image";
import { ADDON_NAMESPACE, appliedKindsOf, MARKS } from "@/lib/kube/marks";
import { disabledComponentsOf, flagOf, isServer } from "@/lib/kube/nodes";
import { isPackagedName } from "@/lib/kube/packaged";
import type { ClusterView } from "@/lib/kube/state";
import { listOf, sh } from "@/lib/kube/text";
import type { Addon } from "@/lib/kube/types";
import { compareVersions, formatVersion, removalOf, type Version } from "@/lib/kube/version";
import { NGINX_IS_REMOVED, TRAEFIK_IS_DEFAULT } from "@/lib/kube/version-facts";
import { type UpgradeFinding, upgradeFindingOf } from "./finding";
import { capabilitiesAt, clusterJobImageOf } from "./next-chart";
import type { Upgrade } from "./target";

/** What an upgrade does to the cluster as a whole, and to the manifest files that are not charts. */

const NGINX = { namespace: ADDON_NAMESPACE, name: "rke2-ingress-nginx" };
const TRAEFIK = { namespace: ADDON_NAMESPACE, name: "rke2-traefik" };

function configStep(text: string, { distribution = "k3s" }: Version): string {
  return `In /etc/rancher/${distribution}/config.yaml on every server, ${text}`;
}

function versionStep({ running, to }: Upgrade): UpgradeFinding | undefined {
  const [oldest, newest] = [running[0], running.at(-1)];
  if (!oldest || !newest) return undefined;
  const evidence: Evidence[] = [{ source: "The servers' versions", text: running.map(formatVersion).join("\n") }];
  if (compareVersions(to, newest) < 0)
    return upgradeFindingOf(UPGRADE_CODES.versionDowngrade, {
      summary: `${formatVersion(to)} is older than ${formatVersion(newest)}, so this goes backwards`,
      evidence,
      steps: [{ text: "Check the version. To go back, restore a datastore snapshot that the older version took." }],
    });
  const skipped = Array.from({ length: to.minor - oldest.minor - 1 }, (_, i) => `v1.${oldest.minor + i + 1}`);
  if (skipped.length === 0) return undefined;
  return upgradeFindingOf(UPGRADE_CODES.versionSkipped, {
    summary: `From ${formatVersion(oldest)} to ${formatVersion(to)} skips ${listOf(skipped)}: go one minor version at a time`,
    evidence,
    steps: [{ text: `Upgrade every server to the newest ${skipped[0]} first, and check that step by itself.` }],
  });
}

/** What follows for a job image that stays as it is. */
export function fateOfPinned(image: string, to: Version): string {
  const { repairsRelease, labelsRelease } = capabilitiesAt(to, image);
  const held = `holds the job image at ${parseImage(image)?.tag ?? "one digest"}`;
  return repairsRelease && !labelsRelease
    ? `${held}, with which the new controller upgrades a release over and over without end`
    : `${held}, while the upgrade brings a new controller`;
}

function pinnedForAll(view: ClusterView, to: Version): UpgradeFinding | undefined {
  const { flag, image } = clusterJobImageOf(view.list("Node")) ?? {};
  if (!flag || !image) return undefined;
  const text = `remove ${flag}, or give it the new release's tag. system-default-registry changes the registry and follows upgrades.`;
  return upgradeFindingOf(jobImagePinned, {
    severity: "warning",
    summary: `The servers' ${flag} ${fateOfPinned(image, to)}`,
    evidence: [{ source: "The servers' arguments", text: `${flag}: ${image}` }],
    steps: [{ text: configStep(text, to), tool: "job-images" }],
  });
}

function ingressDefault(view: ClusterView, { running: [from], to }: Upgrade): UpgradeFinding | undefined {
  const servers = view.list("Node").filter(isServer);
  if (to.distribution !== "rke2" || view.gapOf("HelmChart", ADDON_NAMESPACE)) return undefined;
  if (view.get("HelmChart", NGINX) && to.minor >= NGINX_IS_REMOVED)
    return upgradeFindingOf(UPGRADE_CODES.defaultChanged, {
      summary: `ingress-nginx is retired, and RKE2 has announced its removal for v1.${NGINX_IS_REMOVED}`,
      evidence: [{ source: "HelmCharts", text: `${NGINX.name} is installed.` }],
      steps: [
        { text: "Move your Ingresses to Traefik or another controller, or check that this release still has it." },
      ],
    });
  const isUndecided = servers.some(
    (node) => !flagOf(node, "ingress-controller") && !disabledComponentsOf(node).includes(TRAEFIK.name),
  );
  const crosses = to.minor >= TRAEFIK_IS_DEFAULT && (from?.minor ?? 0) < TRAEFIK_IS_DEFAULT;
  if (!crosses || !isUndecided || view.get("HelmChart", NGINX) || view.get("HelmChart", TRAEFIK)) return undefined;
  return upgradeFindingOf(UPGRADE_CODES.defaultChanged, {
    summary: "The upgrade installs Traefik, which takes ports 80 and 443 on the nodes",
    why: `From v1.${TRAEFIK_IS_DEFAULT}, Traefik is RKE2's default ingress controller. Disabling ${NGINX.name} does not disable it.`,
    evidence: [
      {
        source: "The servers' arguments",
        text: "ingress-controller is not set, and no packaged ingress chart is installed.",
      },
    ],
    steps: [{ text: configStep("add this to stay without one.", to), command: "ingress-controller: none" }],
  });
}

export function clusterFindingsOf(view: ClusterView, upgrade: Upgrade): UpgradeFinding[] {
  return [versionStep(upgrade), pinnedForAll(view, upgrade.to), ingressDefault(view, upgrade)].filter(isPresent);
}

export function clusterNotesOf(view: ClusterView, { running: [from], to }: Upgrade): string[] {
  return view.get("HelmChart", NGINX) && to.minor === TRAEFIK_IS_DEFAULT && from?.minor !== to.minor
    ? [`${NGINX.name} stays, but it is retired, and its images now come in a tarball of their own.`]
    : [];
}

/** For people: `batch/v1beta1 CronJob`, and what takes its place. */
export function describeRemoved(object: { apiVersion: string; kind: string }, { minor }: Version): string {
  const { minor: since, successor } = removalOf(object, minor) ?? {};
  return `${object.apiVersion} ${object.kind} is gone from v1.${since}${successor ? `. Use ${successor}` : ", with no successor"}.`;
}

export function addonFindingsOf(addon: Addon, to: Version): UpgradeFinding[] {
  const { name, namespace = "" } = addon.metadata;
  const removed = appliedKindsOf(addon).filter((one) => removalOf(one, to.minor));
  if (removed.length === 0 || isPackagedName(name, to.distribution)) return [];
  const kinds = removed.map(({ apiVersion, kind }) => `${apiVersion} ${kind}`);
  const field = ["metadata", "annotations", MARKS.addonKinds];
  return [
    upgradeFindingOf(apiRemoved, {
      summary: `${fileNameOf(addon)} holds ${listOf(kinds, 3)}, which v1.${to.minor} does not serve`,
      why: "A server applies every file at its start. This one will fail, and the server then applies all of them again every 15 seconds.",
      evidence: [fieldEvidence(addon, field, removed.map((one) => describeRemoved(one, to)).join("\n"))],
      steps: [
        { text: `Change ${addon.spec?.source ?? fileNameOf(addon)} on every server.` },
        {
          text: "If the Addon still lists the old kind then, delete it. Its objects stay, and the server makes it anew.",
          command: sh`kubectl delete addon ${name} --namespace ${namespace}`,
        },
      ],
    }),
  ];
}
