import type { Source } from "@/lib/cluster/source";
import { unreadable } from "@/lib/inspect/chart-values";
import { isPresent, uniqueBy } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { parseImage } from "@/lib/kube/image";
import { getIn } from "@/lib/kube/json";
import { type Distribution, distributionOf, serverVersionsOf } from "@/lib/kube/nodes";
import { pathOf, refOf } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { KubeObject } from "@/lib/kube/types";
import { compareVersions, formatVersion, parseVersion, type Version } from "@/lib/kube/version";
import { NEWEST_KNOWN } from "@/lib/kube/version-facts";

/** From which version to which the cluster goes. */
export interface Upgrade {
  /** Of the servers, oldest first. Empty if they cannot be seen. */
  running: Version[];
  to: Version;
  notes: string[];
  unchecked: string[];
}

const KNOWN = NEWEST_KNOWN.flatMap((text) => parseVersion(text) ?? []);

/** Undefined for a Plan that upgrades something else, or whose channel has not been resolved. */
function versionOfPlan(plan: KubeObject): Version | undefined {
  const [image = "", ...versions] = [
    ["spec", "upgrade", "image"],
    ["spec", "version"],
    ["status", "latestVersion"],
  ].map((path) => String(getIn(plan, path) ?? ""));
  const version = parseVersion([parseImage(image)?.tag, ...versions].find(isPresent));
  return version?.distribution || /(k3s|rke2)-upgrade/.test(image) ? version : undefined;
}

async function plannedIn(source: Source): Promise<{ name: string; version: Version }[]> {
  const plans = (await source.list("Plan").catch(unreadable)) ?? [];
  return plans
    .flatMap((plan) => [versionOfPlan(plan) ?? []].flat().map((version) => ({ name: pathOf(refOf(plan)), version })))
    .sort((a, b) => compareVersions(b.version, a.version));
}

/** A bare minor release stands for the newest patch of it that is known. */
function versionAsked(text: string, distribution: Distribution | undefined): { to: Version; note?: string } {
  const minor = /^v?1\.(\d{1,3})$/.exec(text.trim())?.[1];
  const version = minor
    ? (KNOWN.find((one) => one.minor === Number(minor)) ?? parseVersion(`1.${minor}.0`))
    : parseVersion(text);
  if (!version)
    throw new Failure("invalid", `"${text}" is not a version of k3s or RKE2.`, {
      cure: `Write one such as ${formatVersion({ minor: 35, patch: 7, build: 1, distribution: distribution ?? "k3s" })}.`,
    });
  if (distribution && (version.distribution ?? distribution) !== distribution)
    throw new Failure(
      "invalid",
      `${text} is a version of ${version.distribution}, and this cluster runs ${distribution}.`,
    );
  const to = { ...version, distribution: version.distribution ?? distribution };
  return { to, note: minor && `${text} is taken to mean ${formatVersion(to)}. Patch releases differ, so name yours.` };
}

function gapsInFacts(to: Version): string[] {
  const newest = KNOWN.find(({ minor }) => minor === to.minor) ?? KNOWN.at(-1);
  if (!newest || compareVersions({ ...to, build: newest.build }, newest) <= 0) return [];
  return [
    `${formatVersion(to)} is newer than Refloat knows. Its controller and defaults are taken to be those of ${formatVersion(newest)}, so read its release notes too.`,
  ];
}

function runningOn(source: Source): Version[] {
  const texts = serverVersionsOf(source.state.list("Node"));
  return (texts.length > 0 ? texts : [source.status().serverVersion])
    .flatMap((text) => parseVersion(text) ?? [])
    .sort(compareVersions);
}

export interface TargetChoices {
  from?: string;
  planned?: string;
  /** The newest known patch of this minor release, and of the next. */
  suggested: string[];
}

export async function targetChoicesOf(source: Source): Promise<TargetChoices> {
  const [[from], [plan]] = [runningOn(source), await plannedIn(source)];
  const next = from ? KNOWN.filter((one) => compareVersions(one, from) > 0 && one.minor <= from.minor + 1) : [];
  return {
    from: from && formatVersion(from),
    planned: plan && formatVersion(plan.version),
    suggested: next.map((one) => formatVersion({ ...one, distribution: from?.distribution })),
  };
}

/** With no `asked`, the version is that of a system-upgrade-controller Plan. */
export async function upgradeOf(source: Source, asked?: string): Promise<Upgrade> {
  const distribution = distributionOf(source.state.list("Node"), source.state.list("Addon"));
  const running = runningOn(source);
  const plans = await plannedIn(source);
  const text = asked || (plans[0] && formatVersion(plans[0].version));
  if (!text)
    throw new Failure("not-found", "No version was named, and no system-upgrade-controller Plan gives one.", {
      cure: "Name the version that you will upgrade to.",
    });
  const { to, note } = versionAsked(text, distribution);
  const others = plans.filter(({ version }) => compareVersions(version, to) !== 0);
  const notes = [
    note,
    !asked && `The version is that of the Plan ${plans[0]?.name}.`,
    ...uniqueBy(others, ({ name }) => name)
      .filter(({ version }) => !running.every((one) => compareVersions(one, version) === 0))
      .map(({ name, version }) => `The Plan ${name} goes to another version, ${formatVersion(version)}.`),
    running.length > 1 && `An upgrade is under way: the servers run ${listOf(running.map(formatVersion))}.`,
    running.length === 1 &&
      running.every((one) => compareVersions(one, to) === 0) &&
      "The servers run this version already.",
  ];
  const unchecked =
    running.length > 0 ? [] : ["The servers' version cannot be seen, so a skipped minor release would not show."];
  return { running, to, notes: notes.filter(isPresent), unchecked: [...gapsInFacts(to), ...unchecked] };
}
