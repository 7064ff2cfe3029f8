import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Link } from "./link";

const BASE =
  "inline-flex min-h-8 items-center justify-center gap-1.5 rounded-md border px-3 py-1 text-left font-medium disabled:cursor-not-allowed disabled:opacity-50";
const LOOKS = {
  plain:
    "border-edge bg-card enabled:hover:bg-sunken [a&]:hover:bg-sunken aria-pressed:border-ink aria-pressed:bg-ink aria-pressed:text-card aria-pressed:enabled:hover:bg-ink",
  primary: "border-ink bg-ink text-card hover:opacity-85",
  danger: "border-bad bg-bad text-card hover:opacity-85",
  quiet: "border-transparent text-soft hover:bg-sunken hover:text-ink",
};

interface Look {
  look?: keyof typeof LOOKS;
  icon?: LucideIcon;
}

export function buttonClass(look: keyof typeof LOOKS = "plain", extra = ""): string {
  return `${BASE} ${LOOKS[look]} ${extra}`;
}

export function Button({
  look,
  icon: Icon,
  className,
  children,
  ...props
}: Look & ComponentProps<"button">): ReactNode {
  return (
    <button type="button" className={buttonClass(look, className)} {...props}>
      {Icon && <Icon aria-hidden className="size-4 shrink-0" />}
      {children}
    </button>
  );
}

export function ButtonLink({
  look,
  icon: Icon,
  className,
  children,
  ...props
}: Look & ComponentProps<typeof Link>): ReactNode {
  return (
    <Link className={buttonClass(look, className)} {...props}>
      {Icon && <Icon aria-hidden className="size-4 shrink-0" />}
      {children}
    </Link>
  );
}
