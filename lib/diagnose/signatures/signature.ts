import type { Evidence } from "@/lib/diagnose/finding";
import type { Explanation } from "@/lib/diagnose/reasons/reason";
import type { PodContainer, TroubledPod } from "@/lib/diagnose/reasons/troubled-pod";
import { firstOf, isPresent } from "@/lib/kube/collections";

/** A message that keeps coming back in public reports, and the remedy that worked there. */
export interface Signature {
  /** For the docs. */
  title: string;
  /** A report, page or source file that shows the message. */
  source: string;
  pattern: RegExp;
  /** The message as that source shows it, with other names in it. */
  example: string;
  /** Looks alike, and means something else. */
  nearMiss: string;
  /** It counts even where the program logs it as information or a warning. */
  isQuiet?: boolean;
  /** It counts however much the program prints after it. */
  isFinal?: boolean;
  /** `groups` are the pattern's. Undefined where the cluster shows that it means something else here. */
  explain(groups: string[], pod: TroubledPod, container?: PodContainer): Remedy | undefined;
}

export type Remedy = Omit<Explanation, "evidence"> & Partial<Pick<Explanation, "evidence">>;

/** The first signature that explains the quoted message, which stays the first piece of evidence. */
export function recognise(
  signatures: readonly Signature[],
  message: Evidence,
  pod: TroubledPod,
  container?: PodContainer,
): Explanation | undefined {
  // Structured logs escape the quotes of the errors that they hold.
  const text = message.text.replace(/\\+"/g, '"');
  return firstOf(signatures, ({ pattern, explain }) => {
    const groups = pattern.exec(text)?.slice(1).filter(isPresent);
    const remedy = groups && explain(groups, pod, container);
    return remedy && { ...remedy, evidence: [message, ...(remedy.evidence ?? [])] };
  });
}

/** The common remedy: one thing to do on the pod's node, whose name stands for NODE. */
export function onNode(
  summary: string,
  text: string,
  command?: string | ((pod: TroubledPod) => string),
): Signature["explain"] {
  return (_, pod) => ({
    summary: summary.replaceAll("NODE", pod.nodeName),
    steps: [
      { text: text.replaceAll("NODE", pod.nodeName), command: typeof command === "function" ? command(pod) : command },
    ],
  });
}
