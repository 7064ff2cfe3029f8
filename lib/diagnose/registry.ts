import type { Rule } from "./rule";
import { admissionDenied } from "./rules/apply/admission-denied";
import { apiRemoved } from "./rules/apply/api-removed";
import { crdMissing } from "./rules/apply/crd-missing";
import { fieldConflict } from "./rules/apply/field-conflict";
import { hookFailed } from "./rules/apply/hook-failed";
import { immutableField } from "./rules/apply/immutable-field";
import { kubeVersionIncompatible } from "./rules/apply/kube-version-incompatible";
import { namespaceMissing } from "./rules/apply/namespace-missing";
import { ownershipConflict } from "./rules/apply/ownership-conflict";
import { resourceInvalid } from "./rules/apply/resource-invalid";
import { templateError } from "./rules/apply/template-error";
import { valuesSchemaViolation } from "./rules/apply/values-schema-violation";
import { webhookUnreachable } from "./rules/apply/webhook-unreachable";
import { changeUnfinished } from "./rules/declaration/change-unfinished";
import { chartContentInvalid } from "./rules/declaration/chart-content-invalid";
import { chartContentTooLarge } from "./rules/declaration/chart-content-too-large";
import { chartSourceMissing } from "./rules/declaration/chart-source-missing";
import { chartUnmanaged } from "./rules/declaration/chart-unmanaged";
import { configOrphaned } from "./rules/declaration/config-orphaned";
import { controllerAbsent } from "./rules/declaration/controller-absent";
import { failurePolicyOverridden } from "./rules/declaration/failure-policy-overridden";
import { helmVersionUnsupported } from "./rules/declaration/helm-version-unsupported";
import { jobImagePinned } from "./rules/declaration/job-image-pinned";
import { nameTooLong } from "./rules/declaration/name-too-long";
import { objectContested } from "./rules/declaration/object-contested";
import { referenceMissing } from "./rules/declaration/reference-missing";
import { valuesIgnored } from "./rules/declaration/values-ignored";
import { valuesUnparsable } from "./rules/declaration/values-unparsable";
import { apiUnreachable } from "./rules/fetch/api-unreachable";
import { chartNotFound } from "./rules/fetch/chart-not-found";
import { clusterDnsDown } from "./rules/fetch/cluster-dns-down";
import { repoInvalid } from "./rules/fetch/repo-invalid";
import { repoPlainHttp } from "./rules/fetch/repo-plain-http";
import { repoUnauthorized } from "./rules/fetch/repo-unauthorized";
import { repoUnreachable } from "./rules/fetch/repo-unreachable";
import { repoUntrusted } from "./rules/fetch/repo-untrusted";
import { versionNotFound } from "./rules/fetch/version-not-found";
import { disableMismatch } from "./rules/file/disable-mismatch";
import { fileGone } from "./rules/file/file-gone";
import { fileNotRead } from "./rules/file/file-not-read";
import { manifestNeverApplied } from "./rules/file/manifest-never-applied";
import { manifestRejected } from "./rules/file/manifest-rejected";
import { manifestUnparsable } from "./rules/file/manifest-unparsable";
import { packagedFileEdited } from "./rules/file/packaged-file-edited";
import { serversDiffer } from "./rules/file/servers-differ";
import { bootstrapMissing } from "./rules/pod/bootstrap-missing";
import { imageNameInvalid } from "./rules/pod/image-name-invalid";
import { imageNotFound } from "./rules/pod/image-not-found";
import { imagePullFailed } from "./rules/pod/image-pull-failed";
import { imageRegistryPlainHttp } from "./rules/pod/image-registry-plain-http";
import { imageRegistryUnauthorized } from "./rules/pod/image-registry-unauthorized";
import { imageRegistryUnreachable } from "./rules/pod/image-registry-unreachable";
import { imageRegistryUntrusted } from "./rules/pod/image-registry-untrusted";
import { jobImageUnrunnable } from "./rules/pod/job-image-unrunnable";
import { podRejected } from "./rules/pod/pod-rejected";
import { podUnschedulable } from "./rules/pod/pod-unschedulable";
import { waitingForNetwork } from "./rules/pod/waiting-for-network";
import { deleteStuck } from "./rules/release/delete-stuck";
import { helmFailed } from "./rules/release/helm-failed";
import { loadBalancerPending } from "./rules/release/load-balancer-pending";
import { objectMissing } from "./rules/release/object-missing";
import { reinstallRisk } from "./rules/release/reinstall-risk";
import { releaseMissing } from "./rules/release/release-missing";
import { releaseReinstalled } from "./rules/release/release-reinstalled";
import { releaseWedged } from "./rules/release/release-wedged";
import { replicasExceedNodes } from "./rules/release/replicas-exceed-nodes";
import { rerunLoop } from "./rules/release/rerun-loop";
import { runStalled } from "./rules/release/run-stalled";
import { upgradeWouldConflict } from "./rules/release/upgrade-would-conflict";
import { workloadUnready } from "./rules/release/workload-unready";
import { configUnparsable } from "./rules/server/config-unparsable";
import { imageImportFailed } from "./rules/server/image-import-failed";
import { manifestScanBlocked } from "./rules/server/manifest-scan-blocked";
import { restartPending } from "./rules/server/restart-pending";

/** In the order in which they are tried. The first error is the root cause. */
export const RULES: readonly Rule[] = [
  // The server
  configUnparsable,
  manifestScanBlocked,
  // The file
  manifestUnparsable,
  manifestRejected,
  manifestNeverApplied,
  // The declaration
  chartSourceMissing,
  helmVersionUnsupported,
  nameTooLong,
  chartContentTooLarge,
  chartContentInvalid,
  valuesUnparsable,
  referenceMissing,
  // The install pod
  podRejected,
  imageNameInvalid,
  bootstrapMissing,
  waitingForNetwork,
  podUnschedulable,
  imageNotFound,
  imageRegistryUnreachable,
  imageRegistryUntrusted,
  imageRegistryPlainHttp,
  imageRegistryUnauthorized,
  imagePullFailed,
  jobImageUnrunnable,
  // Errors that quote a chart's or a policy's author come first: those words could match any rule below.
  templateError,
  valuesSchemaViolation,
  admissionDenied,
  // Fetching the chart
  clusterDnsDown,
  webhookUnreachable,
  apiUnreachable,
  repoUntrusted,
  repoPlainHttp,
  repoUnreachable,
  repoUnauthorized,
  repoInvalid,
  versionNotFound,
  chartNotFound,
  // Rendering and applying
  kubeVersionIncompatible,
  apiRemoved,
  crdMissing,
  ownershipConflict,
  namespaceMissing,
  fieldConflict,
  immutableField,
  resourceInvalid,
  hookFailed,
  // The release, and waits that ran out
  releaseWedged,
  helmFailed,
  controllerAbsent,
  releaseMissing,
  workloadUnready,
  loadBalancerPending,
  runStalled,
  rerunLoop,
  deleteStuck,
  // Warnings and notes
  changeUnfinished,
  chartUnmanaged,
  releaseReinstalled,
  objectMissing,
  upgradeWouldConflict,
  replicasExceedNodes,
  failurePolicyOverridden,
  objectContested,
  valuesIgnored,
  configOrphaned,
  disableMismatch,
  packagedFileEdited,
  serversDiffer,
  fileNotRead,
  restartPending,
  imageImportFailed,
  fileGone,
  reinstallRisk,
  jobImagePinned,
];
