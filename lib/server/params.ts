import { isSubjectKind } from "@/lib/kube/kinds";
import type { SubjectRef } from "@/lib/kube/refs";
import { notFound } from "next/navigation";

export interface SubjectPageProps {
  params: Promise<{ kind: string; namespace: string; name: string }>;
}

export async function subjectIn({ params }: SubjectPageProps): Promise<SubjectRef> {
  const { kind, namespace, name } = await params;
  return isSubjectKind(kind)
    ? { kind, namespace: decodeURIComponent(namespace), name: decodeURIComponent(name) }
    : notFound();
}
