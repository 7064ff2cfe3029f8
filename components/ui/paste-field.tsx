import { readTextFile } from "@/components/data/files";
import { Button } from "@/components/ui/button";
import { FileButton, TextArea } from "@/components/ui/field";
import { FailureNotice } from "@/components/ui/notice";
import { type ComponentProps, type ReactNode, useState } from "react";

/** For a file that Refloat cannot fetch: pasted, or opened in the browser. */
export function PasteField(props: ComponentProps<typeof TextArea> & { value: string }): ReactNode {
  const [error, setError] = useState<unknown>();
  const change = (text: string): void => (setError(undefined), props.onChange(text));
  return (
    <div className="min-w-0 space-y-2">
      <TextArea {...props} onChange={change} />
      <div className="flex gap-2">
        <FileButton onFile={(file) => void readTextFile(file).then(change, setError)}>Open a file</FileButton>
        {props.value && (
          <Button look="quiet" onClick={() => change("")}>
            Clear
          </Button>
        )}
      </div>
      {error !== undefined && <FailureNotice error={error} />}
    </div>
  );
}
