import type { Rule } from "@/lib/diagnose/rule";
import { lastStartOf, serverLogEvidence } from "@/lib/diagnose/servers/log";
import { uniqueBy } from "@/lib/kube/collections";
import { listOf } from "@/lib/kube/text";
import { baseNameOf } from "@/lib/manifest/file-name";

export const imageImportFailed: Rule = {
  code: "image-import-failed",
  stage: "server",
  severity: "warning",
  title: "An archive of images was not imported",
  meaning:
    "A node imports each archive in agent/images, and carries on if one fails. The images in it are then pulled from their registries, which fails in an air gap. Only the service's log tells why.",
  remedy: "Copy the archive again, or free the disk, as the message says.",
  server({ object: server, ref }) {
    const lines = (server.log ?? []).filter(({ time }) => time >= (lastStartOf(server) ?? 0));
    const failures = lines.flatMap((line, at) => {
      const path = /^(?:Failed to import|Error encountered while importing|.*?: failed to import) (\/.*?): /.exec(
        line.message,
      )?.[1];
      const isMadeGood = lines.slice(at).some(({ message }) => message.includes(`images from ${path} in `));
      return path && !isMadeGood ? { server, line, path } : [];
    });
    const latest = uniqueBy(failures.reverse(), ({ path }) => path);
    return (
      latest.length > 0 && {
        summary: `${ref.name} could not import ${listOf(latest.map(({ path }) => baseNameOf(path)))}`,
        evidence: latest.map((one) => serverLogEvidence(one)),
        steps: [
          {
            text: "Compare the archive's checksum with the original's, and check that the disk has room. Then copy it again. An older release imports it only at its next start.",
          },
        ],
      }
    );
  },
};
