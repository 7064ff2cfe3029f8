import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useOverview } from "@/components/data/live";
import { byUrgency, matchesSearch } from "@/components/overview/filters";
import { useModal } from "@/components/ui/dialog";
import { StateBadge } from "@/components/ui/state";
import { keyOf } from "@/lib/kube/refs";
import { Command } from "cmdk";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { sectionsFor } from "./pages";
import { toggleTheme } from "./theme";

const MAX_SUBJECTS = 12;
const ITEM =
  "flex cursor-pointer items-center gap-2 rounded-md px-3 py-2 data-[selected=true]:bg-sunken data-[selected=true]:outline data-[selected=true]:outline-edge";

export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const [ref, router, { contexts, url, switchTo }] = [useModal(), useRouter(), useCluster()];
  const [search, setSearch] = useState("");
  const isNamed = (name: string): number => Number(name.includes(search.trim().toLowerCase()));
  const subjects = (useOverview().data?.subjects ?? [])
    .filter((row) => matchesSearch(row, search))
    .sort((a, b) => isNamed(b.name) - isNamed(a.name) || byUrgency(a, b))
    .slice(0, MAX_SUBJECTS);
  const go = (address: string) => () => router.push(address);
  const commands = [
    ...sectionsFor(contexts).flatMap(({ label: section, pages }) =>
      pages.map(({ href, label }) => ({
        label: pages.length > 1 ? `${section}: ${label}` : label,
        run: go(url(href)),
      })),
    ),
    { label: "Switch between light and dark", run: toggleTheme },
    ...(contexts.length > 1 ? contexts : []).map((context) => ({
      label: `Switch to ${context}`,
      run: () => switchTo(context, "/"),
    })),
  ].filter(({ label }) => label.toLowerCase().includes(search.trim().toLowerCase()));

  const subjectItems = subjects.map((row) => (
    <Command.Item
      key={keyOf(row)}
      value={keyOf(row)}
      className={ITEM}
      onSelect={() => (onClose(), go(url(subjectPath(row)))())}
    >
      <span className="truncate font-medium">{row.name}</span>
      <span className="flex-1 truncate text-xs text-soft">
        {row.kind} in {row.namespace}
      </span>
      <StateBadge state={row.state} />
    </Command.Item>
  ));
  const commandItems = commands.map(({ label, run }) => (
    <Command.Item key={label} value={label} className={ITEM} onSelect={() => (onClose(), run())}>
      {label}
    </Command.Item>
  ));
  // A subject that only mentions the word ranks below a page of that name.
  const leadsWithSubjects = subjects.some(({ name }) => isNamed(name));
  return (
    <dialog
      ref={ref}
      onClose={onClose}
      onClick={({ target }) => target === ref.current && onClose()}
      aria-label="Search"
      className="mx-auto mt-[12vh] w-[min(36rem,calc(100vw-1rem))] max-w-none card text-ink shadow-xl"
    >
      <Command label="Search addons and pages" shouldFilter={false} loop>
        <Command.Input
          value={search}
          onValueChange={setSearch}
          placeholder="Go to an addon or a page…"
          className="w-full border-b px-4 py-3 text-base outline-none"
        />
        <Command.List className="max-h-[60vh] overflow-y-auto p-1.5" tabIndex={0}>
          {leadsWithSubjects ? [subjectItems, commandItems] : [commandItems, subjectItems]}
        </Command.List>
        {subjects.length + commands.length === 0 && <p className="px-4 pb-4 text-soft">Nothing matches.</p>}
      </Command>
    </dialog>
  );
}
