"use client";

import { request } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { TextField } from "@/components/ui/field";
import { FailureNotice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import { LifeBuoy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { wantedPage } from "./wanted-page";

export function SignIn(): ReactNode {
  const [token, setToken] = useState("");
  const [error, setError] = useState<unknown>();
  const signIn = (): Promise<void> =>
    request("/api/session", { body: { token } }).then(
      () => window.location.replace(wantedPage(window.location)),
      setError,
    );
  return (
    <main className="mx-auto mt-[12vh] max-w-md px-3">
      <form action={signIn} className="space-y-4 card p-5">
        <h1 className="flex items-center gap-2 text-xl font-semibold">
          <LifeBuoy aria-hidden className="size-5" />
          Sign in to Refloat
        </h1>
        <p className="text-soft">
          Refloat has no rights of its own. You see and change what your Kubernetes token allows. To make one for a
          service account:
        </p>
        <Snippet text="kubectl create token NAME -n NAMESPACE" />
        <TextField label="Token" type="password" required value={token} onChange={setToken} />
        {error !== undefined && <FailureNotice error={error} />}
        <Button type="submit" look="primary" className="w-full">
          Sign in
        </Button>
      </form>
    </main>
  );
}
