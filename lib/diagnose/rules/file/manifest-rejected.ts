import { explainAllocation } from "@/lib/diagnose/allocations";
import { eventEvidence, fieldEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import { simpleFix } from "@/lib/diagnose/offers";
import { crdProvidersOf, dependenceOn } from "@/lib/diagnose/providers";
import type { Rule } from "@/lib/diagnose/rule";
import { serverLogEvidence } from "@/lib/diagnose/servers/log";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import { MAX_BACK_OFF, PATIENCE } from "@/lib/diagnose/subjects/wait";
import { failedWebhookOf } from "@/lib/diagnose/webhooks";
import { revisionsOf } from "@/lib/helm/revisions";
import { appliedKindsOf, MARKS } from "@/lib/kube/marks";
import { serverVersionsOf } from "@/lib/kube/nodes";
import { type SubjectRef, subjectRef } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { firstLineOf, sh } from "@/lib/kube/text";
import { createdAt, eventTime } from "@/lib/kube/time";
import { removalOf } from "@/lib/kube/version";
import { baseNameOf } from "@/lib/manifest/file-name";
import type { Step } from "@/lib/site/step";
import { describeFile, fileErrorOf, fileSteps, loggedFaultOf, refusedObjectEvidence, REREAD } from "./file-error";

const UNKNOWN_KIND = /could not find the requested resource|failed to discover client|no matches for kind/;

function reasonOf(error: string): string {
  const kind = /Kind=(\w+)/.exec(error)?.[1];
  const namespace = /namespaces "([^"]+)" not found/.exec(error)?.[1];
  const field = /is invalid: \[?([\w.[\]-]+):/.exec(error)?.[1] ?? /Go struct field \w*\.([\w.]+)/.exec(error)?.[1];
  if (UNKNOWN_KIND.test(error))
    return `it holds ${kind ? `a ${kind}, which is ` : ""}a kind that this cluster does not have`;
  if (namespace) return `the namespace ${namespace} does not exist`;
  if (field) return `${field} of its ${kind ?? "object"} is not valid`;
  return firstLineOf(error.replace(/^failed to .*? for {1,2}\S+: /, ""));
}

/** `policy/v1beta1 PodSecurityPolicy`, if the Addon remembers a kind that the servers are too new for. */
function removedKindOf({ object, world }: AddonSubject): string | undefined {
  const versions = serverVersionsOf(world.view.list("Node"));
  const minor = Math.max(0, ...versions.map((version) => Number(version.split(".")[1]) || 0));
  const removed = appliedKindsOf(object).find((one) => removalOf(one, minor));
  return removed && `${removed.apiVersion} ${removed.kind}`;
}

/** The charts that would bring what the file lacks. Files are applied at once, and charts take a while. */
function providersOf({ world, ref }: AddonSubject, error: string): SubjectRef[] {
  const charts = world.view.list("HelmChart");
  const namespace = /namespaces "([^"]+)" not found/.exec(error)?.[1];
  const makers = charts.filter(({ spec }) => spec?.createNamespace && spec.targetNamespace === namespace);
  if (namespace) return makers.map(({ metadata }) => subjectRef("HelmChart", metadata));
  if (!UNKNOWN_KIND.test(error)) return [];
  const [, group, kind] = /([\w.-]+)\/\w+, Kind=(\w+)/.exec(error) ?? [];
  if (kind) return crdProvidersOf(world, `${kind}.${group}`);
  // The error names no kind. A chart in the same file is the likely source, and else one that is still installing.
  const own = world.view.find("HelmChart", INDEX.addon(ref.name));
  const installing = charts.filter(
    (chart) => revisionsOf(world.view, chart).length === 0 && world.isWithin(MAX_BACK_OFF, createdAt(chart)),
  );
  const working = installing.filter(
    ({ metadata }) => world.verdictOf(subjectRef("HelmChart", metadata))?.state === "working",
  );
  const fresh = charts.filter((chart) =>
    world.isWithin(PATIENCE, revisionsOf(world.view, chart).at(-1)?.changedAt ?? 0),
  );
  return [...own, ...working, ...fresh].map(({ metadata }) => subjectRef("HelmChart", metadata));
}

function detectLogged(addon: AddonSubject): Detection | undefined {
  const logged = loggedFaultOf(addon);
  if (!logged) return undefined;
  const { server, path, error, line } = logged;
  const dependence = dependenceOn(addon, providersOf(addon, error), line.time);
  return {
    summary: `${baseNameOf(path)} on ${server.metadata.name} was refused: ${reasonOf(error)}`,
    evidence: [serverLogEvidence(logged, error), ...refusedObjectEvidence(addon, error, server.metadata.name)],
    ...dependence,
    steps: [
      {
        text: dependence.blockedBy
          ? `Fix ${dependence.blockedBy.name}, and the server applies the file by itself.`
          : `Fix ${path} on ${server.metadata.name}. ${REREAD}`,
      },
    ],
  };
}

export const manifestRejected: Rule = {
  code: "manifest-rejected",
  stage: "file",
  severity: "error",
  title: "The API server refused an object in the file",
  meaning:
    "The file parses, but the API server would not take one of its objects. The server applies the others, and tries this one again every 15 seconds.",
  remedy: "Fix the field that the message names, or first install the CRD or namespace that the object needs.",
  addon(addon) {
    const warning = addon.warning();
    if (!warning) return detectLogged(addon);
    const error = fileErrorOf(warning);
    const kind = /Kind=(\w+)/.exec(error)?.[1];
    const namespace = /namespaces "([^"]+)" not found/.exec(error)?.[1];
    const hint: Step[] = /must be of type string: "(number|integer|boolean)"/.test(error)
      ? [{ text: 'Put quotes around the value: YAML reads 1.2 as a number, and "1.2" as text.' }]
      : [];
    const summary = `${describeFile(addon, warning)} was refused`;
    const evidence = [eventEvidence(warning), ...refusedObjectEvidence(addon, error, warning.source?.host)];
    const webhook = failedWebhookOf(addon, error, warning.metadata.name, eventTime(warning));
    // The file is not at fault then, and the server applies it by itself once the webhook answers.
    if (webhook) {
      const { title, advice } = webhook;
      return {
        summary: `${summary}: the ${title} cannot be called`,
        ...advice,
        evidence: [...evidence, ...advice.evidence],
      };
    }
    const allocation = explainAllocation(addon, error);
    if (allocation)
      return {
        ...allocation,
        summary: `${summary}: ${allocation.summary}`,
        evidence: [...evidence, ...allocation.evidence],
      };
    const removed = !kind && UNKNOWN_KIND.test(error) ? removedKindOf(addon) : undefined;
    if (removed) {
      const text = `If ${addon.fileName} still holds a ${removed}, take it out. The server also looks for each kind that the file ever held, to prune it, so then delete the Addon. Its objects stay, and the server makes it anew from the file.`;
      return {
        summary: `${summary}: its Addon lists ${removed}, which this Kubernetes no longer serves`,
        evidence: [...evidence, fieldEvidence(addon.object, ["metadata", "annotations", MARKS.addonKinds], removed)],
        steps: [{ text, command: sh`kubectl delete addon ${addon.ref.name} --namespace ${addon.ref.namespace}` }],
      };
    }
    const dependence = dependenceOn(addon, providersOf(addon, error), eventTime(warning));
    return {
      summary: `${summary}: ${reasonOf(error)}`,
      evidence,
      ...dependence,
      steps: dependence.blockedBy
        ? [{ text: `Fix ${dependence.blockedBy.name}, and the server applies the file by itself.` }]
        : [...hint, ...fileSteps(addon, warning)],
      fixes: namespace
        ? [
            simpleFix("create-namespace", `Create the namespace ${namespace}`, {
              type: "ensure",
              object: { kind: "Namespace", namespace: "", name: namespace },
              fields: {},
            }),
          ]
        : [],
    };
  },
};
