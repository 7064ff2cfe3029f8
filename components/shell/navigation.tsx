import { useCluster } from "@/components/data/cluster";
import { Link } from "@/components/ui/link";
import { usePathname, useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { placeOf, sectionsFor } from "./pages";

export function Sections(): ReactNode {
  const { section: current, page } = placeOf(usePathname(), useSearchParams());
  return (
    <nav aria-label="Main" className="-mx-2 flex flex-wrap sm:-mx-2.5">
      {sectionsFor(useCluster().contexts).map((section) => (
        <Link
          key={section.label}
          href={section.pages[0].href}
          aria-current={section === current ? (page === section.pages[0] ? "page" : true) : undefined}
          className="-mb-px border-b-2 border-transparent px-2 py-2 text-soft hover:text-ink aria-[current]:border-ink aria-[current]:font-medium aria-[current]:text-ink sm:px-2.5"
        >
          {section.label}
        </Link>
      ))}
    </nav>
  );
}

/** The pages of the current section, if it has several. */
export function SectionPages(): ReactNode {
  const { section, page: current } = placeOf(usePathname(), useSearchParams());
  if (!section || section.pages.length < 2) return null;
  return (
    <nav aria-label={section.label} className="border-t">
      <div className="mx-auto flex max-w-7xl flex-wrap gap-x-1 px-1 py-1.5 sm:px-3.5">
        {section.pages.map((page) => (
          <Link
            key={page.href}
            href={page.href}
            aria-current={page === current ? "page" : undefined}
            className="rounded-md border border-transparent px-2 py-1 text-soft hover:text-ink aria-[current]:border-line aria-[current]:bg-sunken aria-[current]:font-medium aria-[current]:text-ink"
          >
            {page.label}
          </Link>
        ))}
      </div>
    </nav>
  );
}
