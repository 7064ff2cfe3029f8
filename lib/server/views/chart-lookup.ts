import { readChartArchive } from "@/lib/helm/archive";
import { isFetchable } from "@/lib/helm/fetchable";
import { parseValues } from "@/lib/helm/values";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { Failure, isFailure } from "@/lib/kube/failure";
import { resourceOf } from "@/lib/kube/kinds";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import { subjectRef } from "@/lib/kube/refs";
import { plainText } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";
import { subjectMasker } from "@/lib/redact/subject";
import { maskMap } from "@/lib/redact/tree";
import { bounded } from "@/lib/kube/bounded";
import { Helm } from "@/lib/rehearsal/helm";
import { Repository } from "@/lib/rehearsal/repository";
import type { Call } from "@/lib/server/guard";
import { settings } from "@/lib/server/settings";
import * as z from "zod/mini";
import { inspectorOf } from "./find";

export interface ChartLookupView {
  /** Newest first. */
  versions: string[];
  /** The chart's default values, masked, and the chart that they are from. */
  defaults?: JsonMap;
  origin?: string;
  /** Why some of it is missing. A half-typed address is an answer here, not an error. */
  problem?: string;
}

const MAX_VERSIONS = 500;
const [text, flag] = [z.optional(z.string()), z.optional(z.boolean())];
const named = z.optional(z.object({ name: text }));
const lookupSchema = z.object({
  namespace: text,
  spec: z.object({
    ...{ repo: text, chart: text, version: z.optional(z.coerce.string()), repoCA: text },
    ...{ repoCAConfigMap: named, authSecret: named, dockerRegistrySecret: named },
    ...{ authPassCredentials: flag, insecureSkipTLSVerify: flag, plainHTTP: flag },
  }),
});

export async function chartLookupView(call: Call): Promise<ChartLookupView> {
  const { fetchCharts, helm: path } = settings();
  if (!fetchCharts)
    throw new Failure("refused", "Refloat asks no repository unless it is started with --fetch-charts.");
  const { namespace, spec } = await call.body(lookupSchema);
  const { apiVersion, kind } = resourceOf("HelmChart");
  const chart = { apiVersion, kind, metadata: { name: "", namespace: namespace || ADDON_NAMESPACE }, spec };
  if (!isFetchable(chart))
    throw new Failure("invalid", "That is no address of a repository, a registry or an archive.");
  const inspector = await inspectorOf(call);
  const masker = subjectMasker(
    await secretHoldersOf(inspector, subjectRef("HelmChart", chart.metadata), { versions: [{ chart }] }),
  );
  let versions: string[] = [];
  try {
    return await Helm.with({ path, signal: call.request.signal }, async (helm) => {
      const repository = await Repository.open(helm, chart, inspector.source);
      versions = (await repository.versions()).slice(0, MAX_VERSIONS).map(plainText);
      const pulled = await repository.pull();
      if ("missing" in pulled)
        return { versions, problem: `The repository has no such ${versions.length > 0 ? "version" : "chart"}.` };
      return bounded("Reading the chart", () => {
        const { name, version, files } = readChartArchive(pulled, "the download", "The download");
        const defaults = parseValues(files.get("values.yaml")?.toString() ?? "").values ?? {};
        return { versions, defaults: maskMap(defaults, masker), origin: plainText(`${name} ${version}`) };
      });
    });
  } catch (error) {
    if (call.request.signal.aborted) return { versions };
    if (!isFailure(error)) throw error;
    return { versions, problem: masker.text(plainText([error.message, error.advice.cure].join(" ").trim())) };
  }
}
