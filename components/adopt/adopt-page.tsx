"use client";

import { ReviewButton } from "@/components/change/review-button";
import { useCluster } from "@/components/data/cluster";
import { readTextFile } from "@/components/data/files";
import { useView } from "@/components/data/queries";
import { Checkbox, FileButton, Select, TextArea, TextField } from "@/components/ui/field";
import { Page } from "@/components/ui/layout";
import { Loading } from "@/components/ui/loaded";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { keyOf } from "@/lib/kube/refs";
import type { Adoptable } from "@/lib/server/views/adoptable";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useState } from "react";

const OBJECTS_HELP =
  "One per line, as NAMESPACE/KIND/NAME, or KIND/NAME if it is cluster-scoped. Or paste the output of helm template: objects that do not exist yet are passed over.";

function AdoptForm({ charts }: { charts: Adoptable[] }): ReactNode {
  const { readOnly } = useCluster();
  const parameters = useSearchParams();
  const wanted = parameters.get("chart");
  // A rehearsal names the release, and every object that is in its way.
  const [namespace, name] = parameters.get("release")?.split("/") ?? [];
  const initial = charts.find(({ chart }) => keyOf(chart) === wanted) ?? charts.find(({ conflict }) => conflict);
  const [form, setForm] = useState({
    namespace: namespace ?? initial?.release.namespace ?? "",
    name: name ?? initial?.release.name ?? "",
    objects: parameters.get("objects") ?? initial?.conflict ?? "",
    detach: false,
    rerun: true,
  });
  const [fileError, setFileError] = useState<unknown>();
  const change = (values: Partial<typeof form>): void => setForm({ ...form, ...values });
  const release = { namespace: form.namespace.trim(), name: form.name.trim() };
  const chosen = charts.find((one) => one.release.name === release.name && one.release.namespace === release.namespace);
  const choose = (key: string): void => {
    const next = charts.find(({ chart }) => keyOf(chart) === key);
    change({ namespace: "", name: "", ...next?.release, objects: next?.conflict ?? form.objects });
  };
  return (
    <div className="max-w-3xl space-y-4 card p-4">
      {readOnly && <Notice>{readOnly}</Notice>}
      {charts.length > 0 && (
        <Select label="Chart" value={chosen ? keyOf(chosen.chart) : ""} onChange={choose}>
          <option value="">A release without a HelmChart</option>
          {charts.map(({ chart, conflict }) => (
            <option key={keyOf(chart)} value={keyOf(chart)}>
              {chart.name}
              {conflict && " (has a conflict)"}
            </option>
          ))}
        </Select>
      )}
      <div className="grid gap-3 sm:grid-cols-2">
        <TextField label="Release namespace" value={form.namespace} onChange={(namespace) => change({ namespace })} />
        <TextField label="Release name" value={form.name} onChange={(name) => change({ name })} />
      </div>
      <TextArea
        label="Objects"
        placeholder={"kube-system/Service/kube-dns\nClusterRole/system:coredns"}
        help={OBJECTS_HELP}
        value={form.objects}
        onChange={(objects) => change({ objects })}
      />
      {fileError !== undefined && <FailureNotice error={fileError} />}
      <Checkbox
        label="Detach them from their Addon"
        help="For objects that a file on a server applied. Otherwise only Helm's three marks change."
        checked={form.detach}
        onChange={(detach) => change({ detach })}
      />
      {chosen && (
        <Checkbox label="Then run the chart again" checked={form.rerun} onChange={(rerun) => change({ rerun })} />
      )}
      <div className="flex flex-wrap justify-end gap-2">
        <FileButton
          onFile={(file) =>
            readTextFile(file).then((objects) => (change({ objects }), setFileError(undefined)), setFileError)
          }
        >
          Open a file
        </FileButton>
        <ReviewButton
          look="primary"
          disabled={!release.namespace || !release.name || !form.objects.trim()}
          intent={{
            type: "adopt",
            release,
            objects: form.objects,
            detach: form.detach,
            rerun: Boolean(chosen) && form.rerun,
          }}
        >
          Review
        </ReviewButton>
      </div>
    </div>
  );
}

export function AdoptPage(): ReactNode {
  // Adoption needs no HelmChart resource, so the form works even where this list fails.
  const { data, isPending } = useView("/adoptable", { gcTime: 0 });
  return (
    <Page
      title="Adopt objects into a release"
      intro="Helm refuses an object that exists without three marks that name the release. Adopting puts those marks on it. The review lists each object with its present owner."
    >
      {isPending ? <Loading /> : <AdoptForm charts={data?.charts ?? []} />}
    </Page>
  );
}
