import { eventEvidence } from "@/lib/diagnose/evidence";
import type { Detection } from "@/lib/diagnose/finding";
import type { Rule } from "@/lib/diagnose/rule";
import { type Copy, describeCopy, fileEvidence, isAfterCluster, isApplied } from "@/lib/diagnose/servers/copies";
import { parseProblemOf, problemEvidence } from "@/lib/diagnose/servers/lint-rules";
import { serverLogEvidence } from "@/lib/diagnose/servers/log";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import type { ServerSubject } from "@/lib/diagnose/subjects/server";
import { unique } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";
import { eventTime, MINUTE } from "@/lib/kube/time";
import type { Step } from "@/lib/site/step";
import { describeFile, fileErrorOf, fileSteps, loggedFaultOf, REREAD } from "./file-error";

/** The file itself gives the very line, and needs no Event. One that the server has applied does parse. */
function detectInFile(subject: AddonSubject | ServerSubject, applied?: string): Detection | undefined {
  const broken = subject
    .copies()
    .filter((copy) => copy.file.isUnparsable && copy.file.checksum !== applied && isApplied(subject.world.view, copy))
    .map((copy) => ({ copy, problem: parseProblemOf(copy, "manifest-unparsable") }));
  const [first] = broken;
  if (!first) return undefined;
  const { copy, problem } = first;
  const fault = copy.file.objects?.some(({ kind }) => !kind) ? "holds no Kubernetes object" : "does not parse";
  return {
    summary: `${describeCopy(copy)} ${fault}${problem ? ` at line ${problem.line}` : ""}`,
    evidence: broken.map((one) =>
      one.problem ? problemEvidence(one.copy, one.problem) : fileEvidence(one.copy, "It holds no Kubernetes object."),
    ),
    steps: [
      ...(problem?.suggestion ? [{ text: problem.suggestion }] : []),
      {
        text: `Fix ${copy.file.path} on ${listOf(unique(broken.map((one) => one.copy.server.metadata.name)))}. ${REREAD}`,
      },
    ],
  };
}

/** A bundle has the log, but not the file. */
function detectLogged(addon: AddonSubject): Detection | undefined {
  const logged = addon.copies().length === 0 ? loggedFaultOf(addon) : undefined;
  if (!logged || !/^(?:error converting YAML|yaml: |invalid Yaml document)/.test(logged.error)) return undefined;
  return {
    summary: `${addon.fileName} on ${logged.server.metadata.name} is not valid YAML`,
    evidence: [serverLogEvidence(logged, logged.error)],
    steps: [{ text: `Fix ${logged.path} on ${logged.server.metadata.name}. ${REREAD}` }],
  };
}

export const manifestUnparsable: Rule = {
  code: "manifest-unparsable",
  stage: "file",
  severity: "error",
  title: "The file is not valid YAML",
  meaning:
    "A server applies each file in its manifests folder. This one does not parse, so nothing in it is applied. If an earlier version was applied, that version stays in force.",
  remedy: "Fix the file on the server named. Paste it into the editor to see the fault at its line.",
  server: (server) => detectInFile(server),
  addon(addon) {
    const warning = [addon.warning()].find((event) => /^(Parse|Read)ManifestFailed$/.test(event?.reason ?? ""));
    const inFile = detectInFile(addon, addon.object.spec?.checksum);
    if (inFile && warning) inFile.evidence.push(eventEvidence(warning));
    if (inFile || !warning) return inFile ?? detectLogged(addon);
    const isJustSaved = ({ server, file }: Copy): boolean =>
      server.metadata.name === warning.source?.host &&
      (file.modifiedAt ?? 0) > eventTime(warning) &&
      !isAfterCluster(addon.world, file) &&
      addon.world.isWithin(MINUTE, file.modifiedAt ?? 0);
    const error = fileErrorOf(warning);
    const line = /\bline (\d+)/.exec(error)?.[1];
    const problem =
      warning.reason === "ReadManifestFailed"
        ? "cannot be read"
        : /is missing in|cannot unmarshal/.test(error) || !/yaml|json/i.test(error)
          ? "holds something that is not a Kubernetes object"
          : "is not valid YAML";
    const hint: Step[] = /did not find expected key|invalid map key|unsupported map key/.test(error)
      ? [
          {
            text: `Look for a template placeholder such as {{ NAME }} that nothing filled in, or for wrong indentation${line ? `, at or after line ${line}` : ""}.`,
          },
        ]
      : [];
    return {
      summary: `${describeFile(addon, warning)} ${problem}${line ? ` near line ${line}` : ""}`,
      evidence: [eventEvidence(warning)],
      awaits: addon.copies().some(isJustSaved) ? "the server to read the file again" : undefined,
      steps: [...hint, ...fileSteps(addon, warning)],
    };
  },
};
