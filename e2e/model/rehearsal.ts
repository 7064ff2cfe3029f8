import { effectsBetween, effectsOf, type Seen } from "@/e2e/rehearsal/effects";
import { paths } from "@/e2e/sandbox/support/objects";
import type { Preview } from "@/lib/change/preview";
import type { Rehearsal } from "@/lib/change/rehearsal/report";
import { isPresent } from "@/lib/kube/collections";
import { describeRef } from "@/lib/kube/refs";
import assert from "node:assert/strict";
import type { Site, Stored } from "./site";

/** Holds a rehearsal to what the Job's own Helm then does. */

/** What Helm prints for each kind of failure that a history can cause. */
const HELM_SAYS: Record<string, RegExp> = {
  "template-error": /execution error at/,
  "resource-invalid": /is invalid: \[?spec\.ports/,
  "immutable-field": /field is immutable|is invalid: \[?spec[\w.]*: Forbidden/,
  "field-conflict": /Apply failed with \d+ conflict/,
  "ownership-conflict": /exists and cannot be imported/,
};

export async function objectsOf(site: Site): Promise<Seen[]> {
  const { deployment, service, settings, claim } = site.paths;
  const all = [deployment, service, settings, claim, paths.configMaps(site.name, "extra")];
  return (await Promise.all(all.map((path) => site.get<Seen>(path)))).filter(isPresent);
}

/** Resolves once a Job other than `oldJob` has failed for one of the reasons that the rehearsal gave. */
export async function assertHelmFails(
  site: Site,
  { failures }: Rehearsal,
  oldJob: string | undefined,
  oldRecord: Stored | undefined,
): Promise<void> {
  const patterns = failures.map(({ code, summary }) => HELM_SAYS[code] ?? assert.fail(`${code}: ${summary}`));
  await site.until(`Helm to fail with ${patterns.join(" or ")}`, async () => {
    const pods = (await site.pods()).filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid !== oldJob);
    const logs = await Promise.all(
      pods.flatMap(({ metadata }) => [false, true].map((previous) => site.log(metadata.name, previous))),
    );
    const errors = logs.map((log) => log.slice(log.search(/^Error: |$(?![^])/m)));
    // Under `abort` the next try's refusal replaces that log within a second, and only the record keeps the error.
    const [newest] = await site.revisions();
    if (newest?.info.status === "failed" && newest.uid !== oldRecord?.uid) errors.push(newest.info.description);
    return errors.some((error) => patterns.some((pattern) => pattern.test(error)));
  });
}

/** Call it once the run has succeeded. What Refloat itself wrote, such as an adoption's marks, is left out. */
export async function assertExactChanges(
  site: Site,
  rehearsal: Rehearsal,
  before: Seen[],
  { writes }: Preview,
): Promise<void> {
  const isHelms = (line: string): boolean => !writes.some(({ object }) => line === `change ${describeRef(object)}`);
  const effects = effectsBetween(before, await objectsOf(site));
  assert.deepEqual(
    effects.filter(isHelms),
    effectsOf(rehearsal).filter(isHelms),
    "Helm made other changes than rehearsed",
  );
}
