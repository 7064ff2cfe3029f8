import { saveFile } from "@/components/data/api";
import { usePostedView } from "@/components/data/queries";
import { useDebounced } from "@/components/data/time";
import { Button } from "@/components/ui/button";
import { Dialog } from "@/components/ui/dialog";
import { TextArea } from "@/components/ui/field";
import { Loaded } from "@/components/ui/loaded";
import { keepPreviousData } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Draft } from "./draft";

export function DownloadDialog({ draft: { text, base }, onClose }: { draft: Draft; onClose(): void }): ReactNode {
  const [pasted, setPasted] = useState("");
  const original = useDebounced(pasted) || undefined;
  const definedIn = usePostedView("/editor/download", { text, base }).data?.definedIn;
  const query = usePostedView(
    "/editor/download",
    { text, base, original },
    { placeholderData: keepPreviousData, staleTime: Infinity },
  );
  const file = query.error || query.isPlaceholderData ? undefined : query.data;
  const footer = (
    <Button
      look="primary"
      icon={Download}
      disabled={!file}
      onClick={() => file && (saveFile(file.fileName, file.content), onClose())}
    >
      Download {file?.fileName}
    </Button>
  );
  return (
    <Dialog title="Download the manifest" onClose={onClose} footer={footer}>
      <Loaded query={query}>
        {({ advice }) => <p>{advice} The file holds your real values, passwords included.</p>}
      </Loaded>
      {definedIn && (
        <TextArea
          label={`For a file that can replace it, paste ${definedIn}`}
          help="You get it back whole, with your change in it."
          rows={8}
          value={pasted}
          onChange={setPasted}
        />
      )}
    </Dialog>
  );
}
