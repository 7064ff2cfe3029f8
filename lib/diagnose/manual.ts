import type { Severity, State } from "./finding";

/** The text of docs/causes.md and of the Causes page that belongs to no rule. */

export const STATE_MEANINGS: Record<State, string> = {
  stuck: "Something has failed, or a wait has run out. The first finding says what to fix.",
  warning: "Nothing is failing, but a setting has no effect or is likely to surprise you.",
  working: "A step is under way and still within its time. Nothing needs doing yet.",
  unknown: "Evidence that the verdict needs is forbidden or absent. The subject says which, and what would settle it.",
  healthy: "Every step has been seen to succeed, down to ready workloads and the addresses of load balancers.",
};

export const VERDICT_NOTES: string[] = [
  "Each Addon, HelmChart and HelmChartConfig is a subject with a verdict of its own. An Addon is judged on its file and its plain workloads, not on the charts that the file declares.",
  "With --server-files, each server is a subject too. It answers for its configuration and log, and for the files that no Addon stands for. What lint says of a file then appears as a warning; only a name that no Addon can have is an error.",
  "Findings come root cause first. An error makes the subject stuck, a warning makes an otherwise healthy one a warning, and an info changes nothing.",
  "A HelmChart is healthy only when the Job for its current spec is done, its newest release record says deployed, every object of the release exists, its workloads and APIServices are ready, and its load balancers have an address. A Completed Job is not enough.",
  "Waiting has limits: two minutes for a Job, a node or a mount, the chart's timeout for Helm, and the progress deadline for a rollout. A known failure is reported without waiting.",
  "A subject that is held up by another names it as blockedBy. Fix that one, and the rest follow. Subjects that wait for each other are reported as a cycle.",
  "A failure that the next try will clear is working, not stuck: a chart that needs another which is still installing, or a release that the controller is repairing.",
  "A fault of the cluster itself, such as a service network that no pod can use, is named once as the fault of every subject that it holds up.",
  "Waits are measured by the API server's clock. check, the pages and the metrics all give the same verdict.",
  "Evidence that a later success has overtaken is ignored, such as an old Warning or the pod of an earlier Job.",
];

export interface LintCode {
  code: string;
  severity: Severity;
  title: string;
  meaning: string;
  remedy: string;
}

/** Faults that only a file shows: once it is applied, nothing in the cluster tells of them. */
export const LINT_CODES: LintCode[] = [
  {
    code: "placeholder-left",
    severity: "error",
    title: "A placeholder was never filled in",
    meaning:
      "The file still holds a template placeholder. A server applies your files as they are, and fills in variables only in the ones that it ships.",
    remedy: "Write the real value, or render the template before copying the file to the server.",
  },
  {
    code: "field-unknown",
    severity: "error",
    title: "The key does not exist",
    meaning:
      "An unknown key has no effect. The API server drops one from an object without a word, and a server passes over one in config.yaml or registries.yaml.",
    remedy: "Use the suggested key, or check the indentation.",
  },
  {
    code: "field-invalid",
    severity: "error",
    title: "The value has the wrong type or form",
    meaning:
      "The field cannot take this value. Often YAML has read text as something else: 1.10 as a number, or yes as a boolean.",
    remedy: "Put quotes around text, or correct the value as the message says.",
  },
  {
    code: "field-repeated",
    severity: "warning",
    title: "A key is given twice",
    meaning:
      "Only the last of the two counts, so whatever stands under the first is lost. Where a missing --- loses a whole object, it is an error.",
    remedy: "Merge the two. If they belong to two objects, put a line of --- between them.",
  },
  {
    code: "file-name-invalid",
    severity: "error",
    title: "No Addon can have the file's name",
    meaning:
      "A server names each Addon after its file. With a capital or an underscore that fails, and only the server's own log says so.",
    remedy: "Rename the file, using lower-case letters, digits and hyphens.",
  },
  {
    code: "file-name-reserved",
    severity: "warning",
    title: "The server claims this file name",
    meaning:
      "The name belongs to a packaged or disabled component, or carries RKE2's own prefix. The server overwrites or deletes such a file.",
    remedy: "Give the file a name of your own.",
  },
  {
    code: "disable-unmatched",
    severity: "warning",
    title: "The disabled name matches nothing",
    meaning:
      "disable takes the name of a manifest file without its ending, and passes over any other name in silence. RKE2's names start with rke2-.",
    remedy: "Use the suggested name or key.",
  },
  {
    code: "list-replaced",
    severity: "warning",
    title: "A drop-in replaces a list",
    meaning:
      "Of config.yaml and its drop-ins, the last file to give a key wins, with its whole list. What an earlier file disabled comes back at the next start.",
    remedy: "End the key with + to add to the list, as in disable+.",
  },
  {
    code: "too-large-to-apply",
    severity: "warning",
    title: "The object is too large for kubectl apply",
    meaning: "kubectl apply keeps a copy of the object in an annotation, and annotations hold at most 256 KiB.",
    remedy: "Use kubectl apply --server-side, or put the file in a server's manifests folder.",
  },
  {
    code: "kubelet-patch-ignored",
    severity: "error",
    title: "A joining node ignores this kubelet patch",
    meaning:
      "In a kind Cluster file, only the first control-plane node reads a KubeletConfiguration patch. The others download the cluster's shared settings.",
    remedy: "Move the patch to the top level for all nodes, or set kubeletExtraArgs in a JoinConfiguration patch.",
  },
];
