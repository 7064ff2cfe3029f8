/** The navigation: a few sections, each with the pages that serve one job. */

export interface NavPage {
  /** A path, and perhaps the one parameter that picks a view of it. */
  href: string;
  label: string;
}

export interface NavSection {
  label: string;
  pages: [NavPage, ...NavPage[]];
}

const alone = (href: string, label: string): NavSection => ({ label, pages: [{ href, label }] });

const SECTIONS: NavSection[] = [
  alone("/", "Overview"),
  alone("/fleet", "Fleet"),
  {
    label: "Air gap",
    pages: [
      { href: "/air-gap", label: "Images" },
      { href: "/air-gap?tab=charts", label: "Charts" },
      { href: "/air-gap?tab=build", label: "Build registries.yaml" },
      { href: "/air-gap?tab=check", label: "Check registries.yaml" },
      { href: "/job-images", label: "Job images" },
      { href: "/hosts", label: "Host names" },
    ],
  },
  {
    label: "Nodes",
    pages: [
      { href: "/nodes", label: "State and arguments" },
      { href: "/nodes?tab=kubelet", label: "Kubelet settings" },
    ],
  },
  alone("/upgrade", "Upgrade"),
  {
    label: "Tools",
    pages: [
      { href: "/new", label: "New chart" },
      { href: "/new?paste=1", label: "Check a file" },
      { href: "/adopt", label: "Adopt objects" },
      { href: "/fork", label: "Fork a chart" },
      { href: "/causes", label: "Causes" },
    ],
  },
];

/** A fleet of one is no fleet. */
export function sectionsFor(contexts: readonly string[]): NavSection[] {
  return SECTIONS.filter(({ pages }) => pages[0].href !== "/fleet" || contexts.length > 1);
}

/** Where an address belongs. A subject's pages and a server's files are reached from the overview. */
export function placeOf(pathname: string, parameters: URLSearchParams): { section?: NavSection; page?: NavPage } {
  const isHere = ({ href }: NavPage): boolean => {
    const [path, search] = href.split("?");
    return path === pathname && [...new URLSearchParams(search)].every(([key, value]) => parameters.get(key) === value);
  };
  const section = /^\/(subjects|files)\b/.test(pathname)
    ? SECTIONS[0]
    : SECTIONS.find(({ pages }) => pages.some(isHere));
  return { section, page: section?.pages.findLast(isHere) };
}
