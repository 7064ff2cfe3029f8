"use client";

import { ReviewButton } from "@/components/change/review-button";
import { JoinedRun } from "@/components/change/run-progress";
import { subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { useOverview } from "@/components/data/live";
import { POLL, useView } from "@/components/data/queries";
import { Select, TextField } from "@/components/ui/field";
import { Page, Section, Table } from "@/components/ui/layout";
import { Link } from "@/components/ui/link";
import { Empty, Loaded } from "@/components/ui/loaded";
import { StateBadge } from "@/components/ui/state";
import { Steps } from "@/components/ui/steps";
import type { JobImageRow, JobImages } from "@/lib/change/job-images";
import { serviceOf } from "@/lib/kube/nodes";
import { keyOf, pathOf } from "@/lib/kube/refs";
import { countOf, sh } from "@/lib/kube/text";
import { type ReactNode, useState } from "react";

function WholeCluster({
  view: { distribution, expected },
  registry,
  onRegistry,
}: {
  view: JobImages;
  registry: string;
  onRegistry(registry: string): void;
}): ReactNode {
  const { canWriteFiles } = useCluster();
  const host = registry.trim().replace(/^https?:\/\/|\/+$/g, "") || "registry.example.com:5000";
  const image = `${host}/${expected?.split("/").slice(-2).join("/") ?? "rancher/klipper-helm:TAG"}`;
  const steps = [
    {
      text: `Add this to /etc/rancher/${distribution}/config.yaml on every server. Every packaged image then comes from that registry, with tags that follow each upgrade. It takes a host and port only.`,
      command: `system-default-registry: ${JSON.stringify(host.split("/")[0])}`,
    },
    {
      text: "Or, to change only the job image, add this. It pins the tag, so change it at each upgrade.",
      command: `helm-job-image: ${JSON.stringify(image)}`,
    },
    {
      text: "Restart the servers one at a time. Every chart without an override then runs again, so first look at the overview's reinstall risks.",
      command: sh`systemctl restart ${serviceOf(distribution)}`,
    },
  ];
  return (
    <Section
      title="For the whole cluster"
      intro={
        canWriteFiles
          ? "The lasting way. Refloat writes the setting to a drop-in on every server, and you restart them."
          : "The lasting way. These are for you to apply, unless you start Refloat with --server-files."
      }
    >
      <div className="space-y-4 card p-4">
        <TextField label="Your mirror" placeholder="registry.example.com:5000" value={registry} onChange={onRegistry} />
        {canWriteFiles && (
          <div className="flex flex-wrap gap-2">
            <ReviewButton
              look="primary"
              disabled={!registry.trim()}
              intent={{ type: "cluster-job-image", registry: registry.trim() }}
            >
              Set it for every packaged image
            </ReviewButton>
            <ReviewButton
              disabled={!registry.trim() || !expected}
              title={expected ? undefined : "No Job shows which tag the controller uses."}
              intent={{ type: "cluster-job-image", image }}
            >
              Set it for the job image only
            </ReviewButton>
          </div>
        )}
        {canWriteFiles && <p className="font-medium">Or by hand:</p>}
        <Steps steps={steps} />
      </div>
    </Section>
  );
}

function Images({ view }: { view: JobImages }): ReactNode {
  const [chosen, setChosen] = useState<ReadonlySet<string>>(new Set());
  const [how, setHow] = useState("registry");
  const [typed, setTyped] = useState({ registry: "", image: view.expected ?? "" });
  const { rows } = view;
  const states = new Map(useOverview().data?.subjects.map((row) => [keyOf(row), row.state]));
  const isShared = ({ name }: JobImageRow): boolean => rows.filter((row) => row.name === name).length > 1;
  if (rows.length === 0) return <Empty title="No chart runs a Job here" />;
  const charts = rows.filter((row) => chosen.has(pathOf(row))).map(({ namespace, name }) => ({ namespace, name }));
  const toggle = (path: string): void =>
    setChosen(new Set(chosen.has(path) ? [...chosen].filter((one) => one !== path) : [...chosen, path]));
  const field = how === "registry" || how === "image" ? how : undefined;
  return (
    <>
      <WholeCluster view={view} registry={typed.registry} onRegistry={(registry) => setTyped({ ...typed, registry })} />
      <label className="mb-2 flex w-fit items-center gap-3 px-3.25">
        <input
          type="checkbox"
          checked={charts.length === rows.length}
          onChange={({ target }) => setChosen(new Set(target.checked ? rows.map(pathOf) : []))}
        />
        Choose all
      </label>
      <Table
        label="Job images"
        stacks
        columns={[
          <span key="chosen" className="sr-only">
            Chosen
          </span>,
          "Chart",
          "State",
          "Image",
          "Set by",
          "Release",
        ]}
      >
        {rows.map((row) => (
          <tr key={pathOf(row)}>
            <td className="w-8">
              <input
                type="checkbox"
                aria-label={`Choose ${isShared(row) ? pathOf(row) : row.name}`}
                className="mt-0.5 block"
                checked={chosen.has(pathOf(row))}
                onChange={() => toggle(pathOf(row))}
              />
            </td>
            <th scope="row">
              <Link href={subjectPath({ kind: "HelmChart", ...row })} className="font-medium hover:underline">
                {row.name}
              </Link>
              <p className="text-xs whitespace-nowrap text-soft">in {row.namespace}</p>
            </th>
            <td>
              <StateBadge state={states.get(keyOf({ kind: "HelmChart", ...row })) ?? "unknown"} />
            </td>
            <td className="max-sm:basis-full">
              <p className="font-mono text-xs leading-5 max-sm:wrap-anywhere">{row.image ?? "not known"}</p>
              {row.isTooOld && <StateBadge state="warning">Older than the controller expects</StateBadge>}
            </td>
            <td data-label="Set by" className={`whitespace-nowrap ${row.reason === "built in" ? "text-soft" : ""}`}>
              {row.reason}
            </td>
            <td data-label="Release" className="text-soft">
              {row.release ?? (row.isReleaseHidden ? "not visible" : "none")}
            </td>
          </tr>
        ))}
      </Table>
      <Section
        title="Override the chosen charts"
        intro="This needs no restart, but it pins each chart's tag, which the next k3s or RKE2 upgrade outgrows. Remove it before then."
      >
        <div className="grid items-end gap-3 card p-4 md:grid-cols-[16rem_1fr_auto]">
          <Select label="Change" value={how} onChange={setHow}>
            <option value="registry">The registry, keeping the tag</option>
            <option value="image">The whole image</option>
            <option value="reset">Back to the cluster&apos;s own</option>
          </Select>
          {field ? (
            <TextField
              label={field === "registry" ? "Registry" : "Image"}
              placeholder="registry.example.com:5000"
              value={typed[field]}
              onChange={(value) => setTyped({ ...typed, [field]: value })}
            />
          ) : (
            <span />
          )}
          <ReviewButton
            look="primary"
            disabled={charts.length === 0 || (field && !typed[field].trim())}
            intent={{ type: "job-image", charts, ...(field && { [field]: typed[field].trim() }) }}
          >
            Review {countOf(charts.length, "chart")}
          </ReviewButton>
        </div>
      </Section>
    </>
  );
}

export function JobImagesPage(): ReactNode {
  return (
    <Page
      title="Job images"
      intro="Each chart is installed by a Job that runs the klipper-helm image. A node must be able to pull it."
      actions={<JoinedRun />}
    >
      <Loaded query={useView("/job-images", POLL)}>{(view) => <Images view={view} />}</Loaded>
    </Page>
  );
}
