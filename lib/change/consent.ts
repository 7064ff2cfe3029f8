import { Failure } from "@/lib/kube/failure";
import { describeRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { ApplyRequest } from "./intent";
import type { Outcome } from "./outcome";
import type { Preview } from "./preview";

export type Consent = Pick<ApplyRequest, "overrideOwner" | "allowUninstall">;

/** The ways that avoid the loss come first. */
function cureOf({ chart, canForceConflicts, saferPolicy }: Outcome): string {
  return [
    canForceConflicts && "To keep the release and let the chart's values win, force the conflicts (--force-conflicts).",
    saferPolicy && !canForceConflicts && "To keep the release, choose the safer policy (--safer-policy).",
    `To allow the uninstall, confirm with the chart's name (${sh`--allow-uninstall ${chart.name}`}).`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Why this preview may not be applied with this consent. Every write passes here. */
export function refusalOf(
  { problems, writes, outcomes }: Pick<Preview, "problems" | "writes" | "outcomes">,
  consent: Consent,
): Failure | undefined {
  if (problems.length > 0) return new Failure("invalid", problems.join("\n"));
  const owned = consent.overrideOwner ? undefined : writes.find(({ owner }) => owner?.stance === "refuse");
  if (owned?.owner) {
    return new Failure("refused", `${describeRef(owned.object)} is managed by ${owned.owner.description}.`, {
      cure: `${owned.owner.advice} To write anyway, confirm the override (--override-owner).`,
    });
  }
  const unconfirmed = outcomes.find(
    ({ mayUninstall, chart }) => mayUninstall && !consent.allowUninstall?.includes(chart.name),
  );
  return (
    unconfirmed &&
    new Failure("refused", `This can uninstall ${unconfirmed.chart.name}. ${unconfirmed.summary}`, {
      cure: cureOf(unconfirmed),
    })
  );
}
