import { type Scene, aborted, chart, failing, object, ofAddon, oldCrd, testRule } from "@/fixtures";
import { ownershipConflict } from "./ownership-conflict";

const taken = (what: string, detail: string, owner = chart()): Scene =>
  failing(
    `Unable to continue with install: ${what} exists and cannot be imported into the current release: invalid ownership metadata; ${detail}`,
    owner,
  );
const SERVICE = 'Service "web" in namespace "apps"';
const UNMARKED = 'label validation error: missing key "app.kubernetes.io/managed-by": must be set to "Helm"';
const SHOPS = 'annotation validation error: key "meta.helm.sh/release-name" must equal "web": current value is "shop"';

testRule(ownershipConflict, {
  fires: {
    "an object made by hand": [
      taken(SERVICE, UNMARKED),
      "Service apps/web already exists, made outside Helm",
      { fixes: ["adopt", "takeOwnership"] },
    ],
    "a namespace that the chart makes too": [
      taken('Namespace "apps" in namespace ""', UNMARKED),
      "Namespace apps already exists",
      { mentions: "all in it go with an uninstall" },
    ],
    "another release's": [
      taken(SERVICE, SHOPS),
      "the release kube-system/shop",
      { fixes: ["value", "adopt", "takeOwnership"], mentions: "most charts take fullnameOverride" },
    ],
    "another release's, by a name from the values": [
      taken(SERVICE, SHOPS, chart({ valuesContent: "service: {name: web}" })),
      "the release kube-system/shop",
      { mentions: "change service.name" },
    ],
    "another release's CRD": [
      taken('CustomResourceDefinition "as.example.test" in namespace ""', SHOPS),
      "the release kube-system/shop",
      { fixes: ["adopt", "takeOwnership"], mentions: "Turn it off" },
    ],
    "an Addon's": [[taken(SERVICE, UNMARKED), object("v1", "Service", "apps/web", ofAddon("site"))], "the Addon site"],
    "a cluster-scoped object, on an old controller": [
      [taken('ClusterRole "system:web" in namespace ""', UNMARKED), oldCrd("chart")],
      "ClusterRole system:web",
      { fixes: ["adopt"] },
    ],
  },
  silent: {
    "a conflict over fields": [
      aborted('Apply failed with 1 conflict: conflict with "kubectl" using apps/v1: .spec.replicas'),
      "field-conflict",
    ],
  },
});
