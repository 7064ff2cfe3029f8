const MAIN_PAGES = [
  { href: "/", label: "Overview" },
  { href: "/job-images", label: "Job images" },
  { href: "/air-gap", label: "Air gap" },
  { href: "/hosts", label: "Host names" },
  { href: "/nodes", label: "Nodes" },
  { href: "/adopt", label: "Adopt" },
  { href: "/fork", label: "Fork" },
  { href: "/fleet", label: "Fleet" },
  { href: "/causes", label: "Causes" },
];

/** A fleet of one is no fleet. */
export function pagesFor(contexts: readonly string[]): typeof MAIN_PAGES {
  return MAIN_PAGES.filter(({ href }) => href !== "/fleet" || contexts.length > 1);
}
