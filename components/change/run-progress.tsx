import { Notice } from "@/components/ui/notice";
import type { NamespacedName } from "@/lib/kube/refs";
import type { ReactNode } from "react";
import { LiveStates } from "./live-states";

/** The live state of each chart, while a change runs them one after another. */
export function RunProgress({ charts }: { charts: NamespacedName[] }): ReactNode {
  return (
    <Notice title="Running one chart at a time. This goes on if you close the dialog.">
      <p className="flex flex-wrap gap-x-4 gap-y-1">
        <LiveStates charts={charts} />
      </p>
    </Notice>
  );
}
