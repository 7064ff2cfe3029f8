import { isPresent } from "@/lib/kube/collections";
import { asJson, getIn } from "@/lib/kube/json";
import { groupOf, isApiSubjectKind } from "@/lib/kube/kinds";
import { createMergePatch } from "@/lib/kube/merge-patch";
import { describeRef } from "@/lib/kube/refs";
import { sh } from "@/lib/kube/text";
import type { KubeObject } from "@/lib/kube/types";
import { maskObject } from "@/lib/redact/object";
import { MASK } from "@/lib/redact/text";
import type { Masker } from "@/lib/redact/tree";
import { toYaml } from "@/lib/yaml/write";
import { editableOf } from "./editable";
import { patchOf, type Write } from "./plan";

/** A plan made on a snapshot, in forms that can be taken to the cluster. */
export interface CarryBack {
  /** A shell script of the writes, in their order. Absent if one of them cannot be carried. */
  script?: string;
  /** The HelmCharts and HelmChartConfigs as they are to be, where the snapshot holds them whole. */
  manifest?: string;
  /** Why there is no script. */
  problem?: string;
}

/** Every line of such YAML starts with a key or a space, so none can end the here-document. */
function fed(command: string, object: object): string {
  return `${command} <<'EOF'\n${toYaml(object)}EOF`;
}

function commandOf(write: Write, show: <Shown extends object>(object: Shown) => Shown): string {
  const { resource, ref, before, after, afterPodsOf } = write;
  const type = [resource.plural, groupOf(resource.apiVersion)].filter(Boolean).join(".");
  const target = `${sh`${`${type}/${ref.name}`}`}${ref.namespace && sh` --namespace=${ref.namespace}`}`;
  const wait = afterPodsOf
    ? `${sh`kubectl wait --for=delete pod --selector=${`job-name=${afterPodsOf.name}`} --namespace=${afterPodsOf.namespace} --timeout=2m`}\n`
    : "";
  if (!after) return `${wait}kubectl delete ${target} --ignore-not-found`;
  if (!before) return wait + fed("kubectl create --filename=-", show(after));
  // With its kind, a patch is masked as that object would be.
  const { kind, ...patch } = show({ ...patchOf(write), kind: ref.kind });
  return wait + fed(`kubectl patch ${target} --type=merge --patch-file=/dev/stdin`, patch);
}

/** With a masker, what the user gave is masked too, and the result is only for reading. */
export function carryBackOf(writes: readonly Write[], masker?: Masker): CarryBack {
  const show = <Shown extends object>(object: Shown): Shown => (masker ? maskObject(object, masker) : object);
  const holdsMask = (object: object): boolean => JSON.stringify(object).includes(MASK);
  // A snapshot's release records and archives are masked inside, where it does not show.
  const isPacked = (write: Write): boolean => getIn(patchOf(write), ["data", "release"]) !== undefined;
  const stuck = writes.find((write) => write.after && (holdsMask(patchOf(write)) || isPacked(write)));
  if (stuck) {
    return {
      problem: `The change to ${describeRef(stuck.ref)} rewrites text that the snapshot has masked. Make it on the cluster, by the diff above or with this same command.`,
    };
  }
  const isWhole = (after: KubeObject, before: KubeObject | undefined): boolean =>
    !holdsMask(editableOf(after)) &&
    (!getIn(after, ["spec", "chartContent"]) ||
      getIn(createMergePatch(asJson(before ?? {}), asJson(after)), ["spec", "chartContent"]) !== undefined);
  const documents = writes
    .filter((write) => isApiSubjectKind(write.ref.kind) && getIn(patchOf(write), ["spec"]))
    .map(({ before, after }) => after && isWhole(after, before) && toYaml(show(editableOf(after))))
    .filter(isPresent);
  return {
    script: ["set -e", ...writes.map((write) => commandOf(write, show)), ""].join("\n"),
    manifest: documents.join("---\n") || undefined,
  };
}
