import { subjectPath } from "@/components/data/api";
import { Link } from "@/components/ui/link";
import { keyOf, type SubjectRef } from "@/lib/kube/refs";
import { Fragment, type ReactNode, useState } from "react";

const SHOWN = 3;

/** The first few by name, and the rest on request. */
export function SubjectLinks({ subjects }: { subjects: readonly SubjectRef[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const rest = subjects.length > SHOWN + 1 ? subjects.length - SHOWN : 0;
  return (
    <span>
      {(isOpen || rest === 0 ? subjects : subjects.slice(0, SHOWN)).map((subject, i) => (
        <Fragment key={keyOf(subject)}>
          {i > 0 && ", "}
          <Link href={subjectPath(subject)}>{subject.name}</Link>
        </Fragment>
      ))}{" "}
      {rest > 0 && (
        <button type="button" aria-expanded={isOpen} className="text-soft link" onClick={() => setOpen(!isOpen)}>
          {isOpen ? "show fewer" : `and ${rest} more`}
        </button>
      )}
    </span>
  );
}
