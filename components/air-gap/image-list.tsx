import { saveFile } from "@/components/data/api";
import { Button } from "@/components/ui/button";
import { Section, Table } from "@/components/ui/layout";
import { Empty } from "@/components/ui/loaded";
import { CopyButton } from "@/components/ui/snippet";
import { StateBadge } from "@/components/ui/state";
import { groupBy } from "@/lib/kube/collections";
import { countOf } from "@/lib/kube/text";
import type { AirGap, NeededImage, SharedPull } from "@/lib/server/views/air-gap";
import { Download } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { PULL_CAUSES } from "./causes";
import { SubjectLinks } from "@/components/ui/subject-links";

const USES = { job: "Job image", workload: "Workload or hook", sandbox: "Pause image", inferred: "Inferred" };

function ImageRow({ image, pulls }: { image: NeededImage; pulls: SharedPull[] }): ReactNode {
  return (
    <tr>
      <th scope="row" className="w-2/5 min-w-44 font-mono text-xs leading-5 wrap-anywhere">
        {image.image}
      </th>
      <td className="w-1/4 min-w-44">
        {pulls.map(({ cause, message }) => (
          <details key={cause} className="group">
            <summary className="list-none">
              <StateBadge state="stuck">{PULL_CAUSES[cause]}</StateBadge>{" "}
              <span className="align-top text-xs leading-5 text-soft link group-open:hidden">details</span>
            </summary>
            <p className="font-mono text-xs wrap-anywhere text-soft">{message}</p>
          </details>
        ))}
        {pulls.length === 0 && <span className="text-soft">No failure seen</span>}
      </td>
      <td className="whitespace-nowrap text-soft">{image.uses.map((use) => USES[use]).join(", ")}</td>
      <td className="min-w-40">
        {image.uses.includes("sandbox") ? "Every pod" : <SubjectLinks subjects={image.subjects} />}
      </td>
    </tr>
  );
}

export function ImageList({ view: { images, pulls, partial }, onBuild }: { view: AirGap; onBuild(): void }): ReactNode {
  if (images.length === 0)
    return (
      <Empty title="No images are known">They show here once a chart has a Job, or an addon has a workload.</Empty>
    );
  const failing = groupBy(pulls, ({ image }) => image);
  const rankOf = ({ image, registry }: NeededImage): number => (!failing.has(image) ? 2 : registry ? 0 : 1);
  const failingFirst = images.toSorted((a, b) => rankOf(a) - rankOf(b));
  const list = images.flatMap(({ image, registry }) => (registry ? `${image}\n` : [])).join("");
  const actions = (
    <>
      <CopyButton text={list} label="Copy the list" showsLabel />
      <Button icon={Download} onClick={() => saveFile("images.txt", list)}>
        Download images.txt
      </Button>
      {failing.size > 0 && (
        <Button look="primary" onClick={onBuild}>
          Build registries.yaml
        </Button>
      )}
    </>
  );
  const total = countOf(images.length, "image");
  return (
    <Section title={failing.size > 0 ? `${failing.size} of ${total} cannot be pulled` : total} actions={actions}>
      <Table label="Images" stacks columns={["Image", "Pull", "Used as", "Needed by"]}>
        {[...groupBy(failingFirst, ({ registry }) => registry ?? "No registry")].map(([registry, group]) => (
          <Fragment key={registry}>
            <tr className="bg-sunken">
              <td colSpan={4}>
                <span className="font-semibold">{registry}</span>{" "}
                <span className="pl-1 text-xs text-soft">{countOf(group.length, "image")}</span>
              </td>
            </tr>
            {group.map((image) => (
              <ImageRow key={image.image} image={image} pulls={failing.get(image.image) ?? []} />
            ))}
          </Fragment>
        ))}
      </Table>
      {partial.length > 0 && (
        <p>
          Not listed yet, with no release to read: the images of <SubjectLinks subjects={partial} />
        </p>
      )}
      <p className="text-soft">
        An inferred image is named in an argument, a variable or a ConfigMap, and may never be pulled. The pause image
        shows only where an Event names it, and an image that is built into an operator does not show at all.
      </p>
    </Section>
  );
}
