import { NO_NAMESPACE, type SubjectRef } from "@/lib/kube/refs";
import { isSubjectKind } from "@/lib/kube/subject-kinds";
import { notFound } from "next/navigation";

export interface SubjectPageProps {
  params: Promise<{ kind: string; namespace: string; name: string }>;
}

export async function subjectIn({ params }: SubjectPageProps): Promise<SubjectRef> {
  const { kind, namespace, name } = await params;
  return isSubjectKind(kind)
    ? {
        kind,
        namespace: namespace === NO_NAMESPACE ? "" : decodeURIComponent(namespace),
        name: decodeURIComponent(name),
      }
    : notFound();
}
