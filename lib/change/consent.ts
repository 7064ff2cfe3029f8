import { Failure } from "@/lib/kube/failure";
import { describeRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { ApplyRequest } from "./intent";
import type { Outcome } from "./outcome";
import type { Preview } from "./preview";

export type Consent = Pick<ApplyRequest, "overrideOwner" | "allowUninstall" | "mustPass" | "allowMissingServers">;

/** The ways that avoid the loss come first. */
function cureOf({ chart, canForceConflicts, saferPolicy, isDeletionOnly, isPrune }: Outcome): string {
  if (isPrune)
    return `To keep an object, leave it in the file. To allow the deletion, confirm with the Addon's name (${sh`--allow-uninstall ${chart.name}`}).`;
  const naming = `confirm with the chart's name (${sh`--allow-uninstall ${chart.name}`}).`;
  if (isDeletionOnly)
    return `To keep an object, annotate it with helm.sh/resource-policy=keep first. To allow the deletion, ${naming}`;
  return [
    canForceConflicts && "To keep the release and let the chart's values win, force the conflicts (--force-conflicts).",
    saferPolicy && !canForceConflicts && "To keep the release, choose the safer policy (--safer-policy).",
    `To allow the uninstall, ${naming}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Why this preview may not be applied with this consent. Every write passes here. */
export function refusalOf(
  { problems, writes, outcomes, missingServers }: Pick<Preview, "problems" | "writes" | "outcomes" | "missingServers">,
  consent: Consent,
): Failure | undefined {
  if (problems.length > 0) return new Failure("invalid", problems.join("\n"));
  if (missingServers && !consent.allowMissingServers) {
    return new Failure("refused", `${missingServers.join(" ")} A copy of the file there would undo this change.`, {
      cure: "Give every server with --server-files, or confirm that the others lack the file (--force).",
    });
  }
  const owned = consent.overrideOwner ? undefined : writes.find(({ owner }) => owner?.stance === "refuse");
  if (owned?.owner) {
    return new Failure("refused", `${describeRef(owned.object)} is managed by ${owned.owner.description}.`, {
      cure: `${owned.owner.advice} To write anyway, confirm the override (--override-owner).`,
    });
  }
  const unconfirmed = outcomes.find(
    ({ mayUninstall, chart }) => mayUninstall && !consent.allowUninstall?.includes(chart.name),
  );
  if (unconfirmed) {
    const { chart, summary, isDeletionOnly } = unconfirmed;
    const loss = isDeletionOnly ? `This deletes data of ${chart.name}.` : `This can uninstall ${chart.name}.`;
    return new Failure("refused", `${loss} ${summary}`, { cure: cureOf(unconfirmed) });
  }
  const failing = consent.mustPass && outcomes.find(({ rehearsal }) => rehearsal?.status === "fails");
  if (!failing) return undefined;
  return new Failure(
    "refused",
    `Helm would fail for ${failing.chart.name}. ${failing.rehearsal?.failures[0]?.summary}`,
    {
      cure: "Fix what the rehearsal found, or confirm that you want to write anyway (--force).",
    },
  );
}
