"use client";

import { POLL, useView } from "@/components/data/queries";
import { useUrlState } from "@/components/data/url-state";
import { Button } from "@/components/ui/button";
import { Page } from "@/components/ui/layout";
import { Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import type { AirGap } from "@/lib/server/views/air-gap";
import { Activity, type ReactNode, useState } from "react";
import { Builder } from "./builder";
import { ChartList } from "./chart-list";
import { Checker } from "./checker";
import { ImageList } from "./image-list";

const VIEWS = {
  images: { title: "Images", intro: "What the addons pull, and so what a mirror must hold." },
  charts: { title: "Charts", intro: "What the addons download from outside the cluster." },
  build: { title: "Build registries.yaml", intro: "The file that points nodes at a mirror, with its CA and login." },
  check: { title: "Check registries.yaml", intro: "A file's faults, and where it has each image pulled from." },
};

/** A file can be built and checked with no cluster, which is when it is needed most. */
const NO_CLUSTER: AirGap = {
  images: [],
  pulls: [],
  charts: [],
  partial: [],
  site: { distribution: "k3s" },
  disablesDefaultEndpoint: false,
  hasEmbeddedRegistry: false,
};

export function AirGapPage(): ReactNode {
  const [wanted, setTab] = useUrlState("tab");
  const tab = wanted === "charts" || wanted === "build" || wanted === "check" ? wanted : "images";
  // The builder merges into the same file that the checker checks.
  const [typed, setPasted] = useState<string>();
  const files = useView("/air-gap/registries").data?.files ?? [];
  const pasted = typed ?? files[0]?.text ?? "";
  const [wantedServer, setServer] = useState<string>();
  const same = files.filter(({ text }) => text === pasted);
  const origin = same.find(({ server }) => server === wantedServer) ?? same[0];
  const query = useView("/air-gap", POLL);
  const view = query.data ?? NO_CLUSTER;
  return (
    <Page {...VIEWS[tab]}>
      {tab === "images" || tab === "charts" ? (
        <Loaded query={query} what="Reading every release">
          {() =>
            tab === "images" ? (
              <ImageList view={view} onBuild={() => setTab("build")} />
            ) : (
              <ChartList charts={view.charts} />
            )
          }
        </Loaded>
      ) : (
        !query.data &&
        query.error && (
          <Notice tone="warning" title="This works without the cluster, but knows none of its images.">
            {query.error.message}
          </Notice>
        )
      )}
      {(tab === "check" || tab === "build") && files.length > 0 && (
        <Notice
          action={files
            .filter((file) => file !== origin)
            .map(({ server, text }) => (
              <Button key={server} onClick={() => (setServer(server), setPasted(text))}>
                Take the file of {server}
              </Button>
            ))}
        >
          {origin
            ? `This starts from ${origin.path} on ${origin.server}. Its passwords are masked here, and a download has the real ones.`
            : "This is no longer a server's own file."}
        </Notice>
      )}
      {tab === "check" && <Checker view={view} text={pasted} onChange={setPasted} />}
      {/* Keeps the form while another view is open. */}
      <Activity mode={tab === "build" ? "visible" : "hidden"}>
        <Builder
          view={view}
          original={pasted}
          server={origin?.server}
          onOriginal={setPasted}
          isLoading={query.isPending}
        />
      </Activity>
    </Page>
  );
}
