import { useOverview } from "@/components/data/live";
import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { isFailure } from "@/lib/kube/failure";
import { cookieWith, NAMESPACE_PATTERN, namespacesIn } from "@/lib/kube/own-namespaces";
import { listOf } from "@/lib/kube/text";
import { type ReactNode, useState } from "react";

/** The user may read no HelmChart at all, so every page has the form. */
export function useIsLockedOut(): boolean {
  const { data, error } = useOverview();
  return (
    isFailure(error, "forbidden") || (data?.status.phase === "failed" && data.status.failure?.code === "forbidden")
  );
}

/** Kubernetes does not tell a user in which namespaces they have rights. */
export function NamespaceForm(): ReactNode {
  const [namespace, setNamespace] = useState("");
  const named = namespacesIn(document.cookie);
  const add = (): void => {
    document.cookie = cookieWith(document.cookie, namespace);
    window.location.reload();
  };
  return (
    <form action={add} className="flex flex-wrap items-end gap-2">
      <TextField
        label="A namespace in which you have rights"
        required
        pattern={NAMESPACE_PATTERN}
        value={namespace}
        onChange={setNamespace}
      />
      <Button type="submit">Look there too</Button>
      {named.length > 0 && <p className="w-full text-soft">Refloat already looks in {listOf(named)}.</p>}
    </form>
  );
}
