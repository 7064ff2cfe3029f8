import { addon, edited, event, fileFailed, testRule } from "@/fixtures";
import { manifestUnparsable } from "./manifest-unparsable";

const TAB = "yaml: line 8: found a tab character that violates indentation";
const applied = addon("site", ["ConfigMap"]);

testRule(manifestUnparsable, {
  subject: "Addon/site",
  fires: {
    "a tab": [fileFailed("ParseManifestFailed", TAB), "site.yaml on server-1 is not valid YAML near line 8"],
    "a bad edit after a success": [
      [fileFailed("ParseManifestFailed", TAB, applied), event(applied, "AppliedManifest", "", 9)],
      "line 8",
    ],
    "a retry that has only just begun": [
      [fileFailed("ParseManifestFailed", TAB), event(applied, "ApplyingManifest", "", 0)],
      "line 8",
    ],
    "one server failing while another succeeds": [
      [
        fileFailed("ParseManifestFailed", TAB, applied, 2),
        event(applied, "AppliedManifest", "", 1, { source: { host: "server-2" } }),
      ],
      "on server-1",
    ],
    "a values file in the manifests folder": [
      fileFailed(
        "ParseManifestFailed",
        `error unmarshaling JSON: while decoding JSON: Object 'Kind' is missing in '{"replicas":2}'`,
      ),
      "not a Kubernetes object",
    ],
    "a file that cannot be read": [fileFailed("ReadManifestFailed", "permission denied"), "cannot be read"],
  },
  silent: {
    "a Warning that a success followed": [
      [fileFailed("ParseManifestFailed", TAB, applied, 5), event(applied, "AppliedManifest", "", 1)],
      "healthy",
    ],
    "a new checksum whose Event was dropped": [
      fileFailed("ParseManifestFailed", TAB, addon("site", [], edited(1)), 5),
      "healthy",
    ],
    "a Warning about an earlier Addon of the name": [
      [fileFailed("ParseManifestFailed", TAB), addon("site", [], { metadata: { uid: "new" } })],
      "healthy",
    ],
  },
});
