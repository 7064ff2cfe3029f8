"use client";

import { ReviewButton } from "@/components/change/review-button";
import { saveFile, subjectPath } from "@/components/data/api";
import { useCluster } from "@/components/data/cluster";
import { POLL, usePostedView, useView } from "@/components/data/queries";
import { useStored } from "@/components/data/tab-storage";
import { useDebounced } from "@/components/data/time";
import { useUrlState } from "@/components/data/url-state";
import { Button, ButtonLink } from "@/components/ui/button";
import { Checkbox, Select, TextArea } from "@/components/ui/field";
import { Page, Section } from "@/components/ui/layout";
import { Loaded } from "@/components/ui/loaded";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Steps } from "@/components/ui/steps";
import type { Intent } from "@/lib/change/intent";
import { listOf } from "@/lib/kube/text";
import type { ForkChoices } from "@/lib/server/views/fork";
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Reviewed, reviewedKey } from "./reviewed";

function Result({ input }: { input: { name?: string; pasted?: string; change?: Intent } }): ReactNode {
  const cluster = useCluster();
  const download = useMutation({
    mutationFn: () => cluster.post("/fork", { ...input, forDownload: true }),
    onSuccess: ({ fileName, manifest }) => saveFile(fileName, manifest),
  });
  const isPlaced = (vital: string | undefined): boolean => cluster.canWriteFiles && !vital;
  return (
    <Loaded query={usePostedView("/fork", input)}>
      {({ fileName, manifest, vital, warning, steps, chart }) => (
        <>
          {vital ? (
            <Notice
              tone="error"
              title="Do not fork this on a running cluster."
              action={chart && <ButtonLink href={subjectPath(chart, "edit")}>Override it live instead</ButtonLink>}
            >
              Disabling it uninstalls {vital}. The steps below are only for a new cluster, before its first start.
            </Notice>
          ) : (
            warning && <Notice tone="warning" title={warning} />
          )}
          <Section
            title={fileName}
            intro="Shown masked and folded. The download is whole."
            actions={
              <>
                <Button
                  look={isPlaced(vital) ? undefined : "primary"}
                  icon={Download}
                  onClick={() => download.mutate()}
                >
                  Download
                </Button>
                {isPlaced(vital) && (
                  <ReviewButton look="primary" intent={{ type: "fork", ...input } as Intent}>
                    Put it on the servers
                  </ReviewButton>
                )}
              </>
            }
          >
            {download.error && <FailureNotice error={download.error} />}
            <pre className="card bg-sunken p-3 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap">
              {manifest}
            </pre>
          </Section>
          <Section
            title={
              vital ? "Steps for a new cluster" : isPlaced(vital) ? "Or by hand, in this order" : "Steps, in this order"
            }
          >
            <div className="card p-4">
              <Steps steps={steps} isOrdered />
            </div>
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Chooser({ choices: { live, disabled, whereToFind, waiting } }: { choices: ForkChoices }): ReactNode {
  const [wanted, setName] = useUrlState("name");
  const [typed, setTyped] = useState("");
  const pasted = useDebounced(typed).trim();
  // A chart such as traefik-crd lives in its sibling's file.
  const name =
    wanted === "pasted"
      ? undefined
      : (live.find((one) => one === wanted) ?? live.find((one) => wanted.startsWith(one)) ?? live[0]);
  const stored = useStored<Reviewed>(reviewedKey(useCluster().context));
  const reviewed = name && stored?.name === wanted ? stored : undefined;
  const [isIncluded, setIncluded] = useState(true);
  return (
    <>
      {waiting.map((fileName) => (
        <Notice
          key={fileName}
          title={`${fileName} is waiting on the servers.`}
          action={<ReviewButton intent={{ type: "place-fork", fileName }}>Put it in force</ReviewButton>}
        >
          Restart the servers one at a time. Once the packaged chart is gone, put the fork in force.
        </Notice>
      ))}
      <div className="space-y-3 card p-4">
        <Select label="Packaged chart" value={name ?? "pasted"} onChange={setName}>
          {live.map((one) => (
            <option key={one}>{one}</option>
          ))}
          <option value="pasted">One that is disabled: paste its file</option>
        </Select>
        {reviewed && (
          <Checkbox
            label="With the change that you reviewed"
            help={reviewed.title}
            checked={isIncluded}
            onChange={setIncluded}
          />
        )}
        {!name && (
          <TextArea
            label="The packaged file"
            help={`${whereToFind}${disabled.length > 0 ? ` Disabled here: ${listOf(disabled, 8)}.` : ""}`}
            value={typed}
            onChange={setTyped}
          />
        )}
      </div>
      {(name ?? pasted) && (
        <Result input={name ? { name, change: isIncluded ? reviewed?.intent : undefined } : { pasted }} />
      )}
    </>
  );
}

export function ForkPage(): ReactNode {
  return (
    <Page
      title="Fork a packaged chart"
      intro="k3s and RKE2 overwrite their own charts at every start. A fork is a file of your own that takes one's place. To change only values, edit the chart instead: they go to a HelmChartConfig, and last."
    >
      <Loaded query={useView("/fork", POLL)}>{(choices) => <Chooser choices={choices} />}</Loaded>
    </Page>
  );
}
