import { Button } from "@/components/ui/button";
import { X } from "lucide-react";
import type { ReactNode } from "react";

interface Props {
  label: string;
  onRemove(): void;
  children: ReactNode;
}

/** One line of a list of fields. */
export function Removable({ label, onRemove, children }: Props): ReactNode {
  return (
    <div className="grid grid-cols-[minmax(0,1fr)_auto] items-end gap-1">
      {children}
      <Button look="quiet" icon={X} aria-label={label} onClick={onRemove} />
    </div>
  );
}

/** One entry of the file. */
export function RemovableCard({ label, onRemove, children }: Props): ReactNode {
  return (
    <div role="group" aria-label={label} className="card">
      <div className="flex items-center justify-between gap-2 border-b py-1 pr-1 pl-3">
        <h3 className="min-w-0 font-semibold wrap-anywhere">{label}</h3>
        <Button look="quiet" icon={X} aria-label="Remove this entry" onClick={onRemove} />
      </div>
      <div className="space-y-3 p-3">{children}</div>
    </div>
  );
}
