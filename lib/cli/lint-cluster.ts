import { editableOf } from "@/lib/change/editable";
import { dryRun } from "@/lib/change/send";
import { readSpecSchema } from "@/lib/cluster/discovery";
import type { Target } from "@/lib/inspect/open";
import { Failure } from "@/lib/kube/failure";
import { resourceOf } from "@/lib/kube/kinds";
import { refOf } from "@/lib/kube/refs";
import type { HelmChart } from "@/lib/kube/types";
import { connect } from "./connect";
import type { LintCluster } from "./lint";

/** Holds manifests to one cluster's own schema and dry run. */
export async function lintClusterOf(target: Target): Promise<LintCluster> {
  const inspector = await connect(target, false);
  const { source } = inspector;
  const { client } = source;
  if (!client) throw new Failure("invalid", "A dry run needs a live cluster.");
  return {
    inspector,
    schemas: {
      HelmChart: await readSpecSchema(source, "HelmChart"),
      HelmChartConfig: await readSpecSchema(source, "HelmChartConfig"),
    },
    async dryRun(value) {
      const object = JSON.parse(JSON.stringify(value)) as HelmChart;
      const kind = object.kind === "HelmChart" ? "HelmChart" : "HelmChartConfig";
      const ref = { ...refOf(object), namespace: object.metadata.namespace ?? "default" };
      const before = await source.get(kind, ref);
      const after = before ? { ...before, spec: editableOf(object).spec } : object;
      const refusal = await dryRun(client, { resource: resourceOf(kind), ref, before, after });
      // Neither says anything about the file: the same file may create the namespace, and rights are the user's.
      if (/^namespaces "[^"]+" not found/.test(refusal ?? "")) return undefined;
      if (/is forbidden: User /.test(refusal ?? ""))
        throw new Failure("forbidden", `The dry run needs the right to write: ${refusal}`);
      return refusal;
    },
  };
}
