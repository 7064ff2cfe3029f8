import { apiServiceNamed, explainApiService } from "@/lib/diagnose/api-services";
import type { Detection, DetectionDraft } from "@/lib/diagnose/finding";
import { archiveFix, RERUN_AFTER_FIX, RERUN_FIX, versionFixes } from "@/lib/diagnose/offers";
import type { ChartSubject } from "@/lib/diagnose/subjects/chart";
import { isTrue } from "@/lib/kube/nodes";
import { sh } from "@/lib/kube/text";

/** Errors of Helm's that keep coming back, and that need no code of their own. */

function datastoreFault(fault: string, text: string): () => DetectionDraft {
  return () => ({ summary: `Helm failed: ${fault.replace("The", "the")}`, fault, steps: [{ text }] });
}

function otherChartFixes(chart: ChartSubject): Detection["fixes"] {
  return chart.sourceType === "repo" || chart.sourceType === "oci" ? versionFixes(chart) : [archiveFix(chart)];
}

const KNOWN_ERRORS: [RegExp, (match: RegExpExecArray, chart: ChartSubject) => DetectionDraft][] = [
  [
    /unable to retrieve the complete list of server APIs: ([\w.-]+)\/(\w+)/,
    ([, group, version], chart) => {
      const name = `${version}.${group}`;
      const api = apiServiceNamed(chart, name);
      const text = `Bring back what serves it. If that software is gone for good, delete the APIService.`;
      const summary = `Helm failed: it lists every API first, and the APIService ${name} is not available`;
      if (!api) return { summary, steps: [{ text, command: sh`kubectl delete apiservice ${name}` }] };
      if (isTrue(api, "Available")) return { summary, steps: [{ text: "It is back now." }], fixes: [RERUN_FIX] };
      const { because, ...advice } = explainApiService(chart, api);
      return { summary: `${summary}: ${because}`, ...advice };
    },
  ],
  [
    /etcdserver: mvcc: database space exceeded/,
    datastoreFault(
      "The datastore is full",
      "etcd refuses every write. Compact and defragment it on each server, then clear its alarm (etcdctl alarm disarm).",
    ),
  ],
  [
    /etcdserver: (request timed out|leader changed|no leader)|database is locked|unable to return a response in the time allotted/,
    datastoreFault(
      "The API server or its datastore is too slow to answer",
      "Nothing is wrong with the chart. Look at the disk latency and the load on the servers: an SD card or a shared disk is the usual cause.",
    ),
  ],
  [
    /unable to create new content in namespace (\S+) because it is being terminated/,
    ([, namespace = ""]) => ({
      summary: `Helm failed: the namespace ${namespace} is being deleted`,
      steps: [
        {
          text: "A deletion cannot be undone, and the chart installs only once it has finished. Its conditions name the finalizer or the API that holds it up.",
          command: sh`kubectl get namespace ${namespace} --output ${"jsonpath={.status.conditions}"}`,
        },
      ],
    }),
  ],
  [
    /User "system:serviceaccount:([^:"]+):(helm-[^"]+)" cannot/,
    ([, namespace, account = ""]) => ({
      summary: `Helm failed: its ServiceAccount ${account} has lost its rights`,
      steps: [
        {
          text: `The controller makes it cluster admin through the ClusterRoleBinding helm-${namespace}-${account.slice("helm-".length)}. Something deletes or changes that binding, such as a policy engine or a GitOps tool that prunes. Exempt it there; a new run makes it again.`,
        },
      ],
      fixes: [RERUN_AFTER_FIX],
    }),
  ],
  [
    /found in Chart\.yaml, but missing in charts\/ directory: (.*)/,
    ([, missing], chart) => ({
      summary: `Helm failed: the chart was packed without its dependencies (${missing})`,
      steps: [
        { text: "The Job downloads no dependencies. Pack the chart again with helm package --dependency-update." },
      ],
      fixes: otherChartFixes(chart),
    }),
  ],
  [
    /Chart\.yaml file is missing|library charts are not installable/,
    ([problem], chart) => ({
      summary: `Helm failed: the archive is no chart that it can install (${problem})`,
      steps: [
        { text: "Use an archive that helm package made from an application chart, not one of a source repository." },
      ],
      fixes: otherChartFixes(chart),
    }),
  ],
];

export function explainKnownError(chart: ChartSubject, message: string): DetectionDraft | undefined {
  for (const [pattern, explain] of KNOWN_ERRORS) {
    const match = pattern.exec(message);
    if (match) return explain(match, chart);
  }
  return undefined;
}
