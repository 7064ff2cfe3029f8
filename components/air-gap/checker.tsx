import { PasteField } from "@/components/ui/paste-field";
import { Empty } from "@/components/ui/loaded";
import type { AirGap } from "@/lib/server/views/air-gap";
import { lintRegistries } from "@/lib/site/registries/lint";
import { type ReactNode, useDeferredValue, useMemo } from "react";
import { Attempts } from "./attempts";
import { Problems } from "./problems";

export function Checker({
  view,
  text,
  onChange,
}: {
  view: AirGap;
  text: string;
  onChange(text: string): void;
}): ReactNode {
  const checked = useDeferredValue(text);
  const problems = useMemo(
    () =>
      lintRegistries(
        checked,
        view.images.map(({ image }) => image),
        view.pulls,
      ),
    [checked, view.images, view.pulls],
  );
  const isEmpty = !checked.trim();
  const isReadable = !isEmpty && !problems.some(({ code }) => code === "manifest-unparsable");
  return (
    <>
      <div className="grid items-start gap-4 lg:grid-cols-2">
        <PasteField
          label="A node's registries.yaml"
          help="It stays in this browser, passwords included, and is gone when you leave the page."
          rows={12}
          value={text}
          onChange={onChange}
        />
        <div className="min-w-0 lg:pt-6">
          {isEmpty ? (
            <Empty title="Paste a file to check it">
              Refloat shows its faults, and where each image would be pulled from.
            </Empty>
          ) : (
            <Problems problems={problems} />
          )}
        </div>
      </div>
      {isReadable && <Attempts text={checked} view={view} />}
    </>
  );
}
