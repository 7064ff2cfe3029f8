import { isServerDown, request } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useOverview } from "@/components/data/live";
import { Button } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import { LifeBuoy, LogOut, Search, SunMoon } from "lucide-react";
import dynamic from "next/dynamic";
import { usePathname } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { SectionPages, Sections } from "./navigation";
import { toggleTheme } from "./theme";

const Palette = dynamic(() => import("./palette").then((module) => module.Palette));

function ClusterName(): ReactNode {
  const { contexts, context, name, mode, user, switchTo } = useCluster();
  const pathname = usePathname();
  if (user)
    return (
      <span title={`Signed in as ${user}`} className="truncate text-soft">
        <span className="sr-only">Signed in as </span>
        {user.replace(/^system:serviceaccount:(.*):/, "$1/")}
      </span>
    );
  if (contexts.length < 2)
    return <span className="truncate text-soft">{mode === "demo" ? "Demo" : (context ?? name)}</span>;
  // The same subject need not exist in the other cluster.
  const destination = pathname.startsWith("/subjects/") ? "/" : pathname;
  return (
    <select
      aria-label="Cluster"
      className="max-w-52 min-w-0 control"
      value={context}
      onChange={({ target }) => switchTo(target.value, destination)}
    >
      {context && !contexts.includes(context) && <option>{context}</option>}
      {contexts.map((one) => (
        <option key={one}>{one}</option>
      ))}
    </select>
  );
}

function Freshness({ isLost }: { isLost: boolean }): ReactNode {
  const { data, error } = useOverview();
  const { readOnly, mode } = useCluster();
  const phase =
    error && !(data && isServerDown(error)) ? "failed" : isLost ? "stale" : (data?.status.phase ?? "connecting");
  const [label, dot] = {
    live: ["Live", "bg-good"],
    stale: ["Stale", "bg-warn"],
    failed: ["No data", "bg-bad"],
    connecting: ["Connecting", "bg-edge"],
    snapshot: ["Snapshot", "bg-edge"],
  }[phase];
  return (
    <span className="flex shrink-0 items-center gap-1.5 text-xs text-soft">
      <span className={`size-2 rounded-full ${dot}`} />
      {label}
      {readOnly && mode !== "demo" && mode !== "snapshot" && ", read-only"}
    </span>
  );
}

async function signOut(): Promise<void> {
  await request("/api/session", { body: { token: "" } });
  sessionStorage.clear();
  window.location.reload();
}

export function Header({ isLost }: { isLost: boolean }): ReactNode {
  const { mode } = useCluster();
  const [isSearching, setSearching] = useState(false);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setSearching(true);
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);

  return (
    <header className="border-b bg-card">
      <a
        href="#main"
        className="sr-only focus:not-sr-only focus:absolute focus:m-2 focus:rounded focus:bg-card focus:p-2"
      >
        Skip to the content
      </a>
      <div className="mx-auto max-w-7xl px-3 sm:px-6">
        <div className="flex h-12 items-center gap-3">
          <Link href="/" className="flex shrink-0 items-center gap-2 text-base font-semibold">
            <LifeBuoy aria-hidden className="size-5" />
            Refloat
          </Link>
          <ClusterName />
          <Freshness isLost={isLost} />
          <div className="ml-auto flex shrink-0">
            <Button
              look="quiet"
              icon={Search}
              className="max-sm:px-2"
              aria-label="Search"
              aria-keyshortcuts="Control+K"
              onClick={() => setSearching(true)}
            >
              <span className="font-normal max-sm:hidden">
                Search <kbd className="ml-1 rounded border px-1 font-sans text-xs">Ctrl K</kbd>
              </span>
            </Button>
            <Button
              look="quiet"
              icon={SunMoon}
              className="max-sm:px-2"
              aria-label="Switch between light and dark"
              onClick={toggleTheme}
            />
            {mode === "in-cluster" && (
              <Button look="quiet" icon={LogOut} className="max-sm:px-2" aria-label="Sign out" onClick={signOut} />
            )}
          </div>
        </div>
        <Sections />
      </div>
      <SectionPages />
      {isSearching && <Palette onClose={() => setSearching(false)} />}
    </header>
  );
}
