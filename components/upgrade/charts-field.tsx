import { useCluster } from "@/components/data/cluster";
import { Button } from "@/components/ui/button";
import { FileButton } from "@/components/ui/field";
import { FailureNotice } from "@/components/ui/notice";
import { StateBadge } from "@/components/ui/state";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";

/** Its base64 must fit a request. */
const PIECE_BYTES = 6 * 2 ** 20;

function base64Of(piece: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(piece);
  });
}

/** Sends the files in pieces, so that a tarball of any size takes little memory. Gives the name that the server has for them. */
export function ChartsField({
  isGiven,
  onChange,
}: {
  isGiven: boolean;
  onChange(id: string | undefined): void;
}): ReactNode {
  const cluster = useCluster();
  const [progress, setProgress] = useState("");
  const upload = useMutation({
    async mutationFn(files: File[]) {
      const totalBytes = files.reduce((sum, { size }) => sum + size, 0);
      let [id, sent] = [undefined as string | undefined, 0];
      for (const file of files.toSorted((a, b) => a.size - b.size))
        for (let offset = 0; offset < (file.size || 1); offset += PIECE_BYTES) {
          const piece = file.slice(offset, offset + PIECE_BYTES);
          setProgress(
            sent + piece.size < totalBytes
              ? `Sending: ${Math.floor((100 * sent) / totalBytes)}%`
              : "Reading the charts…",
          );
          ({ id } = await cluster.post("/upgrade/charts", {
            id,
            file: file.name,
            data: await base64Of(piece),
            totalBytes,
          }));
          sent += piece.size;
        }
      return id;
    },
    onSuccess: (id) => onChange(id),
  });
  return (
    <div className="min-w-0 space-y-2">
      <div>
        <p className="font-medium">The new release&apos;s charts</p>
        <p className="text-xs text-soft">RKE2&apos;s images tarball, or HelmChart manifests and .tgz archives.</p>
      </div>
      <div role="status" className="flex min-h-8 flex-wrap items-center gap-2">
        {upload.isPending ? (
          <StateBadge state="working">{progress}</StateBadge>
        ) : (
          <>
            <FileButton onFiles={upload.mutate}>{isGiven ? "Choose other files" : "Choose files"}</FileButton>
            {isGiven && (
              <Button look="quiet" onClick={() => onChange(undefined)}>
                Check without them
              </Button>
            )}
          </>
        )}
      </div>
      {upload.error && <FailureNotice error={upload.error} />}
    </div>
  );
}
