import { addon, created, event, testRule } from "@/fixtures";
import { manifestNeverApplied } from "./manifest-never-applied";

testRule(manifestNeverApplied, {
  subject: "Addon/site",
  fires: {
    "no checksum and no Events": [addon("site"), "site.yaml has never been applied", { mentions: "journalctl -u k3s" }],
    "throttled Warnings": [[addon("site"), event(addon("site"), "ApplyingManifest", "")], "never been applied"],
  },
  silent: {
    "a new file": [addon("site", undefined, created(0.5)), "working"],
    "an applied file whose Events expired": [addon("site", ["ConfigMap"]), "healthy"],
  },
});
