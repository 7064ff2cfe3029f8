import { type DiffLine, diffLines, maskBoth } from "@/lib/change/diff";
import type { Release } from "@/lib/helm/record";
import { storedSecretsOf } from "@/lib/helm/release-facts";
import { threaded } from "@/lib/kube/threaded";
import { maskManifest } from "@/lib/redact/release";
import type { SecretHolders } from "@/lib/redact/subject";
import { maskMap } from "@/lib/redact/tree";
import { toYaml } from "@/lib/yaml/write";

export interface Comparison {
  values: DiffLine[];
  manifest: DiffLine[];
}

type Side = Pick<Release, "config" | "manifest" | "hooks">;

/** The masked difference between two revisions. */
export const compareRevisions = threaded(
  "Comparing the revisions",
  (from: Side, to: Side, known: SecretHolders): Comparison => {
    const holders = { ...known, releases: [...(known.releases ?? []), ...[from, to].map(storedSecretsOf)] };
    const values = maskBoth(from, to, holders, ({ config }, masker) =>
      config && Object.keys(config).length > 0 ? toYaml(maskMap(config, masker)) : "",
    );
    const manifests = maskBoth(from, to, holders, ({ manifest }, masker) => maskManifest(manifest ?? "", masker));
    return { values: diffLines(...values), manifest: diffLines(...manifests) };
  },
);
