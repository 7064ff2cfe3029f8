import { Button } from "@/components/ui/button";
import { Page } from "@/components/ui/layout";
import { FailureNotice } from "@/components/ui/notice";
import type { ReactNode } from "react";

export function PageError({ error }: { error: Error }): ReactNode {
  return (
    <Page title="This page failed" intro="Nothing was written to the cluster because of this, and any draft is kept.">
      <FailureNotice error={error} action={<Button onClick={() => window.location.reload()}>Reload</Button>} />
    </Page>
  );
}
