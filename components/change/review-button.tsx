import { useCluster } from "@/components/data/cluster";
import { Button } from "@/components/ui/button";
import type { Applied } from "@/lib/change/apply";
import type { Intent } from "@/lib/change/intent";
import { type ComponentProps, type ReactNode, useState } from "react";
import { ReviewDialog } from "./review-dialog";

/** A button that opens the review of a change. It is off, and says why, where nothing can be written. */
export function ReviewButton({
  intent,
  onApplied,
  disabled,
  ...props
}: ComponentProps<typeof Button> & { intent: Intent; onApplied?(applied: Applied): void }): ReactNode {
  const { readOnly } = useCluster();
  const [reviewed, setReviewed] = useState<Intent>();
  return (
    <>
      <Button
        {...props}
        disabled={disabled || Boolean(readOnly)}
        title={readOnly ?? props.title}
        onClick={() => setReviewed(intent)}
      />
      {reviewed && <ReviewDialog intent={reviewed} onApplied={onApplied} onClose={() => setReviewed(undefined)} />}
    </>
  );
}
