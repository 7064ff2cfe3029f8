import {
  type Scene,
  addon,
  annotated,
  chart,
  failing,
  fileFailed,
  GUARD_SERVICE,
  GUARD_SILENT,
  named,
  ofAddon,
  testRule,
} from "@/fixtures";
import { manifestRejected } from "./manifest-rejected";

const refused = (error: string): Scene =>
  fileFailed(
    "ApplyManifestFailed",
    `failed to create apps/sealed-secrets /v1, Kind=Service for  kube-system/sealed-secrets: ${error}`,
  );

testRule(manifestRejected, {
  subject: "Addon/site",
  fires: {
    "a removed kind that the Addon remembers": [
      fileFailed(
        "ApplyManifestFailed",
        "the server could not find the requested resource",
        addon(
          "site",
          [],
          annotated({ "addon.k3s.cattle.io/gvks": "/v1, Kind=Secret;policy/v1beta1, Kind=PodSecurityPolicy" }),
        ),
      ),
      "policy/v1beta1 PodSecurityPolicy",
    ],
    "a number for a string": [
      refused(
        'HelmChart.helm.cattle.io "web" is invalid: [spec.version: Invalid value: "number": spec.version in body must be of type string: "number"]',
      ),
      "spec.version",
      { mentions: "quotes" },
    ],
    "a missing namespace": [
      refused('namespaces "apps" not found'),
      "namespace apps does not exist",
      { fixes: ["create-namespace"] },
    ],
    "an unknown kind": [
      fileFailed("ApplyManifestFailed", "the server could not find the requested resource"),
      "a kind that this cluster does not have",
    ],
    "a kind whose provider is stuck": [
      [
        fileFailed("ApplyManifestFailed", "failed to discover client for cert-manager.io/v1, Kind=Issuer"),
        failing("boom", named("cert-manager")),
      ],
      "Issuer",
      { blockedBy: "cert-manager" },
    ],
    "a webhook whose provider is stuck": [
      [refused(GUARD_SILENT), GUARD_SERVICE, failing("boom", named("guard"))],
      "check.guard.test cannot be called",
      { blockedBy: "guard" },
    ],
  },
  silent: {
    "a parse error": [
      fileFailed("ParseManifestFailed", "yaml: line 1: did not find expected key"),
      "manifest-unparsable",
    ],
    "a file whose chart is stuck": [
      [addon("site", ["HelmChart"]), failing("boom", chart({}, ofAddon("site")))],
      "healthy",
    ],
  },
});
