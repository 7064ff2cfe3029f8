import { subjectPath } from "@/components/data/api";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { SUBJECTS } from "@/lib/kube/subject-kinds";
import type { Step, Tool } from "@/lib/site/step";
import type { ReactNode } from "react";
import { Link } from "./link";
import { Snippet } from "./snippet";

const TOOLS: Record<Tool, { label: string; href(subject?: SubjectRef): string }> = {
  editor: {
    label: "Open the editor",
    href: (subject) => (subject && SUBJECTS[subject.kind].isEditable ? subjectPath(subject, "edit") : "/new"),
  },
  paste: { label: "Check the file", href: () => "/new?paste=1" },
  registries: {
    label: "Build registries.yaml",
    href: (subject) => `/air-gap?tab=build${subject ? `&subject=${encodeURIComponent(keyOf(subject))}` : ""}`,
  },
  hosts: { label: "Host names", href: () => "/hosts" },
  nodes: { label: "Nodes", href: () => "/nodes" },
  "job-images": { label: "Job images", href: () => "/job-images" },
  values: { label: "Values", href: (subject) => (subject ? `${subjectPath(subject)}?tab=values` : "/") },
  history: { label: "History", href: (subject) => (subject ? `${subjectPath(subject)}?tab=history` : "/") },
  adopt: {
    label: "Adopt",
    href: (subject) => `/adopt${subject ? `?chart=${encodeURIComponent(keyOf(subject))}` : ""}`,
  },
  fork: { label: "Fork it", href: (subject) => `/fork${subject ? `?name=${encodeURIComponent(subject.name)}` : ""}` },
};

export function StepText({
  step: { text, command, snippet, tool },
  subject,
  onLeave,
}: {
  step: Step;
  subject?: SubjectRef;
  onLeave?(): void;
}): ReactNode {
  return (
    <div className="space-y-1.5">
      <p>
        {text}{" "}
        {tool && (
          <Link href={TOOLS[tool].href(subject)} onClick={onLeave} className="link font-medium whitespace-nowrap">
            {TOOLS[tool].label} →
          </Link>
        )}
      </p>
      {snippet && <Snippet text={snippet} />}
      {command && <Snippet text={command} />}
    </div>
  );
}

export function Steps({
  steps,
  subject,
  isOrdered,
}: {
  steps: readonly Step[];
  subject?: SubjectRef;
  isOrdered?: boolean;
}): ReactNode {
  const List = isOrdered ? "ol" : "ul";
  return (
    <List className={`space-y-2 ${isOrdered ? "list-decimal pl-5" : ""}`}>
      {steps.map((step, i) => (
        <li key={i}>
          <StepText step={step} subject={subject} />
        </li>
      ))}
    </List>
  );
}
