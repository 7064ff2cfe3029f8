import { testRule } from "@/fixtures";
import { appliedAddon, CONFIG_MAP, logLine, MANIFESTS, servers } from "@/fixtures/servers";
import { manifestScanBlocked } from "./manifest-scan-blocked";

const dangling = { link: "/opt/gone", isDangling: true };
const abort = `Failed to process config: stat ${MANIFESTS}/old.yaml: no such file or directory`;

testRule(manifestScanBlocked, {
  subject: "Server/server-1",
  fires: {
    "an editor's lock, and blames no file that waits behind it": [
      servers({ manifests: { ".#it's.yaml": dangling, "app.yaml": CONFIG_MAP } }),
      ".#it's.yaml leads nowhere",
      { mentions: `rm '${MANIFESTS}/.#it'` },
    ],
    "a log with no folder beside it": [servers({ manifests: null, log: [logLine(abort)] }), "old.yaml leads nowhere"],
  },
  silent: {
    "a link that works": [
      [appliedAddon("app"), servers({ manifests: { "app.yaml": { link: "/opt/app.yaml" } } })],
      "healthy",
    ],
    "a link that has been removed since it was logged": [servers({ log: [logLine(abort)] }), "healthy"],
    "an old line": [servers({ manifests: null, log: [logLine(abort, 30)] }), "healthy"],
  },
});
