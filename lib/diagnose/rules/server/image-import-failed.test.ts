import { testRule } from "@/fixtures";
import { logLine, servers } from "@/fixtures/servers";
import { imageImportFailed } from "./image-import-failed";

const archive = "/var/lib/rancher/k3s/agent/images/all.tar.zst";
const failure = logLine(`Failed to process image event: failed to import ${archive}: unexpected EOF`, 20);

testRule(imageImportFailed, {
  subject: "Server/server-1",
  fires: {
    "a cut-off archive": [servers({ log: [failure] }), "could not import all.tar.zst", { mentions: "unexpected EOF" }],
    "an older release's words": [
      servers({ log: [logLine(`Error encountered while importing ${archive}: unexpected EOF`)] }),
      "all.tar.zst",
    ],
  },
  silent: {
    "a later success": [servers({ log: [logLine(`Imported 8 images from ${archive} in 9s`, 10), failure] }), "healthy"],
    "a failure before the last start": [
      servers({ log: [failure, logLine("Starting k3s v1.34.3+k3s1", 10)] }),
      "healthy",
    ],
  },
});
