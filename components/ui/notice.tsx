import { failureInfoOf } from "@/lib/kube/failure";
import { CircleCheck, CircleX, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Snippet } from "./snippet";

const TONES = {
  info: { icon: Info, box: "bg-sunken", colour: "text-soft" },
  good: { icon: CircleCheck, box: "border-good/40 bg-good-wash", colour: "text-good" },
  warning: { icon: TriangleAlert, box: "border-warn/40 bg-warn-wash", colour: "text-warn" },
  error: { icon: CircleX, box: "border-bad/40 bg-bad-wash", colour: "text-bad" },
};

interface Props {
  tone?: keyof typeof TONES;
  title?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Notice({ tone = "info", title, action, children }: Props): ReactNode {
  const { icon: Icon, box, colour } = TONES[tone];
  return (
    <div
      role={tone === "error" ? "alert" : "status"}
      className={`flex flex-wrap items-center gap-x-3 gap-y-2 rounded-lg border px-3 py-2 ${box}`}
    >
      <div className="flex min-w-0 flex-1 basis-60 gap-2">
        <Icon aria-hidden className={`mt-0.5 size-4 shrink-0 ${colour}`} />
        <div className="min-w-0 flex-1 space-y-1.5">
          {title && <p className="font-medium whitespace-pre-line">{title}</p>}
          {children}
        </div>
      </div>
      {action && <div className="flex flex-wrap gap-2">{action}</div>}
    </div>
  );
}

/** The cause and the cure. */
export function FailureNotice({ error, action }: { error: unknown; action?: ReactNode }): ReactNode {
  const { message, cure, command } = failureInfoOf(error);
  return (
    <Notice tone="error" title={message} action={action}>
      {cure && <p>{cure}</p>}
      {command && <Snippet text={command} />}
    </Notice>
  );
}
