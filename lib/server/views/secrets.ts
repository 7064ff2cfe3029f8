import type { Release } from "@/lib/helm/record";
import { revisionsOf } from "@/lib/helm/revisions";
import { unreadable } from "@/lib/inspect/chart-values";
import type { Inspector } from "@/lib/inspect/inspector";
import { secretHoldersOf } from "@/lib/inspect/report";
import { isPresent } from "@/lib/kube/collections";
import type { SubjectRef } from "@/lib/kube/refs";
import { renderedSecretsOf } from "@/lib/redact/release";
import type { SecretHolders } from "@/lib/redact/subject";

/** Also the secrets that only releases hold, such as a generated password: those of `releases`, or else of the newest. */
export async function holdersWithReleases(
  inspector: Inspector,
  ref: SubjectRef,
  releases?: Release[],
): Promise<SecretHolders> {
  const holders = secretHoldersOf(inspector, ref);
  const [newest] = holders.chart && !releases ? revisionsOf(inspector.source.state, holders.chart) : [];
  const bodies =
    releases ?? [newest && (await inspector.evidence.releases.read(newest).catch(unreadable))].filter(isPresent);
  return {
    ...holders,
    releaseConfigs: bodies.map(({ config }) => config ?? {}),
    others: bodies.flatMap(renderedSecretsOf),
  };
}
