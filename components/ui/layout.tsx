import type { ReactNode } from "react";

interface HeadedProps {
  title: ReactNode;
  intro?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

function Heading({
  heading,
  intro,
  actions,
}: Pick<HeadedProps, "intro" | "actions"> & { heading: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap items-start justify-between gap-x-4 gap-y-2">
      <div className="min-w-0 space-y-1 self-center">
        {heading}
        {intro && <div className="max-w-3xl text-soft">{intro}</div>}
      </div>
      {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
    </div>
  );
}

export function Page({ title, children, ...rest }: HeadedProps): ReactNode {
  return (
    <div className="space-y-5">
      <Heading heading={<h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>} {...rest} />
      {children}
    </div>
  );
}

export function Section({ title, children, ...rest }: HeadedProps): ReactNode {
  return (
    <section className="min-w-0 space-y-2">
      <Heading heading={<h2 className="text-base font-semibold">{title}</h2>} {...rest} />
      {children}
    </section>
  );
}

/** A table that scrolls sideways on a narrow screen, by keyboard too. */
export function Table({
  label,
  columns,
  stacks,
  children,
}: {
  label: string;
  columns: ReactNode[];
  /** Wraps its cells instead, where they explain themselves and the last must be in sight. */
  stacks?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <div role="group" aria-label={label} tabIndex={0} className="relative overflow-x-auto card">
      <table className={`data-table ${stacks ? "max-sm:stacked-table" : ""}`}>
        <thead>
          <tr>
            {columns.map((column, i) => (
              <th key={i} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** Switches between views of one thing. */
export function Tabs<Id extends string>({
  label,
  tabs,
  current,
  onSelect,
}: {
  label: string;
  tabs: [NoInfer<Id>, string][];
  current: Id;
  onSelect(id: NoInfer<Id>): void;
}): ReactNode {
  return (
    <div role="group" aria-label={label} className="flex flex-wrap gap-x-1 border-b">
      {tabs.map(([id, text]) => (
        <button
          key={id}
          type="button"
          aria-pressed={id === current}
          onClick={() => onSelect(id)}
          className="-mb-px border-b-2 border-transparent px-2.5 py-2 font-medium text-soft hover:text-ink aria-pressed:border-ink aria-pressed:text-ink"
        >
          {text}
        </button>
      ))}
    </div>
  );
}
