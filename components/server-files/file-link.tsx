import { withQuery } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { ButtonLink } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import type { ServerLocation } from "@/lib/diagnose/finding";
import type { ReportedFinding } from "@/lib/inspect/report";
import type { Code } from "@/lib/manifest/code";
import { Pencil } from "lucide-react";
import type { ReactNode } from "react";

export function filePath({ server, path, line }: ServerLocation): string {
  return withQuery("/files", { server, path, line });
}

export function FileLink({ to, children }: { to: ServerLocation; children: ReactNode }): ReactNode {
  return <Link href={filePath(to)}>{children}</Link>;
}

/** The findings that an edit of the cited manifest fixes. */
const FIXED_IN_FILE: Code[] = [
  "manifest-unparsable",
  "manifest-rejected",
  "placeholder-left",
  "field-unknown",
  "field-invalid",
  "field-repeated",
];

export function EditFileButton({ finding, isFirst }: { finding: ReportedFinding; isFirst: boolean }): ReactNode {
  const { canWriteFiles } = useCluster();
  const file = finding.evidence.find((one) => one.file)?.file;
  if (!canWriteFiles || !FIXED_IN_FILE.includes(finding.code) || !file?.path.includes("/server/manifests/"))
    return null;
  return (
    <div>
      <ButtonLink look={isFirst ? "primary" : "plain"} icon={Pencil} href={withQuery("/files/edit", { ...file })}>
        Correct the file
      </ButtonLink>
    </div>
  );
}
