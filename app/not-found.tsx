import Link from "next/link";
import type { ReactNode } from "react";

export default function NotFound(): ReactNode {
  return (
    <main className="mx-auto mt-[20vh] max-w-md space-y-2 px-4">
      <h1 className="text-xl font-semibold">There is no such page</h1>
      <Link href="/" prefetch={false} className="link">
        Go to the overview
      </Link>
    </main>
  );
}
