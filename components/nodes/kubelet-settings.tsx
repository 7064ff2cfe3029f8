import { useCluster } from "@/components/data/cluster";
import { useView } from "@/components/data/queries";
import { Button } from "@/components/ui/button";
import { Select, TextField } from "@/components/ui/field";
import { Section } from "@/components/ui/layout";
import { Empty, Loaded } from "@/components/ui/loaded";
import { FailureNotice, Notice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import { groupBy } from "@/lib/kube/collections";
import { messageOf } from "@/lib/kube/failure";
import { countOf, listOf } from "@/lib/kube/text";
import type { JsonMap } from "@/lib/kube/types";
import type { KubeletReading, Kubelets } from "@/lib/server/views/kubelet";
import { nodeDifferences } from "@/lib/site/kubelet/compare";
import { kindReportsWithout, kubeletReports } from "@/lib/site/kubelet/report";
import { parsePastedKubelet, type PastedKubelet } from "@/lib/site/kubelet/sources";
import { toYaml } from "@/lib/yaml/write";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useDeferredValue, useMemo, useState } from "react";
import { Differences } from "./differences";
import { Report } from "./kubelet-report";
import { PasteField } from "@/components/ui/paste-field";

/** With more nodes than this, reading them all may be more than is wanted. */
const FEW_NODES = 5;

function readPasted(text: string): { pasted?: PastedKubelet; problem?: string } {
  if (!text.trim()) return {};
  try {
    const pasted = parsePastedKubelet(text);
    if (pasted.type !== "kind") return { pasted };
    const { cluster } = pasted;
    const broken = [cluster, ...cluster.nodes].flatMap(({ patches }) => patches).find(({ problem }) => problem);
    return { pasted, problem: broken && `kind cannot read one of the patches. ${broken.problem?.message}.` };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

function Refusals({ readings }: { readings: KubeletReading[] }): ReactNode {
  const failed = readings.flatMap(({ node, failure }) => (failure ? { node, ...failure } : []));
  return [...groupBy(failed, ({ code }) => code)].map(([code, group]) => (
    <Notice key={code} tone="warning" title={`Not read: ${listOf(group.map(({ node }) => node))}`}>
      <p>
        {group.some(({ message }) => message !== group[0].message) && "The first of them: "}
        {group[0].message}
      </p>
      {group[0].cure && <p>{group[0].cure}</p>}
      {group[0].command && <Snippet text={group[0].command} />}
    </Notice>
  ));
}

function Effective({ configs }: { configs: ReadonlyMap<string, JsonMap> }): ReactNode {
  const [chosen, setChosen] = useState("");
  const differences = useMemo(() => nodeDifferences(Object.fromEntries(configs)), [configs]);
  const names = [...configs.keys()];
  const node = configs.has(chosen) ? chosen : (names[0] ?? "");
  return (
    <>
      {configs.size > 1 && (
        <Section
          title="How the nodes differ"
          intro={differences.length === 0 && "They all run with the same settings."}
        >
          {differences.length > 0 && <Differences label="How the nodes differ" differences={differences} />}
        </Section>
      )}
      <details className="card p-3">
        <summary className="font-medium">Every effective setting</summary>
        <div className="space-y-2 pt-2">
          <div className="max-w-xs">
            <Select label="Of the node" value={node} onChange={setChosen}>
              {names.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </Select>
          </div>
          <Snippet text={toYaml(configs.get(node))} />
        </div>
      </details>
    </>
  );
}

function Comparison({ view }: { view: Kubelets }): ReactNode {
  const cluster = useCluster();
  const [text, setText] = useState("");
  const [filter, setFilter] = useState("");
  const [readings, setReadings] = useState<ReadonlyMap<string, KubeletReading>>(new Map());
  const read = useMutation({
    mutationFn: (nodes: string[]) => cluster.post("/kubelet/configz", { nodes }),
    onSuccess: (answer) =>
      setReadings((earlier) => new Map([...earlier, ...answer.readings.map((one) => [one.node, one] as const)])),
  });
  const settledText = useDeferredValue(text);
  const { pasted, problem } = useMemo(() => readPasted(settledText), [settledText]);
  const { nodes, shown, configs, reports, isOfOtherCluster } = useMemo(() => {
    const nodes = view.nodes.filter(({ name }) => name.includes(filter.trim()));
    const shown = nodes.flatMap(({ name }) => readings.get(name) ?? []);
    const configs = new Map(shown.flatMap(({ node, config }) => (config ? [[node, config] as const] : [])));
    const alone = pasted?.type === "kind" ? kindReportsWithout(view.nodes, pasted) : undefined;
    return {
      nodes,
      shown,
      configs,
      reports: alone ?? kubeletReports(nodes, configs, pasted),
      isOfOtherCluster: Boolean(alone),
    };
  }, [view, filter, readings, pasted]);

  return (
    <>
      <div className="grid items-start gap-x-8 gap-y-4 card p-4 md:grid-cols-2">
        <div className="space-y-2">
          <h2 className="font-medium">What the kubelets run with</h2>
          <p className="text-soft">
            {cluster.mode === "snapshot" || cluster.mode === "demo"
              ? "Refloat reads each node's configz from the snapshot."
              : "Reading a node's configz uses the powerful nodes/proxy right, so Refloat does it only when you ask."}
          </p>
          {view.nodes.length > FEW_NODES && (
            <TextField label="Only nodes whose name contains" value={filter} onChange={setFilter} />
          )}
          <Button
            look={shown.length > 0 ? "plain" : "primary"}
            disabled={nodes.length === 0}
            aria-busy={read.isPending}
            onClick={() => read.isPending || read.mutate(nodes.map(({ name }) => name))}
          >
            {read.isPending ? "Reading…" : `Read ${countOf(nodes.length, "node")}${shown.length > 0 ? " again" : ""}`}
          </Button>
        </div>
        <PasteField
          label="A KubeletConfiguration or kind file to compare"
          help="Optional. It stays in this browser."
          rows={text ? 8 : 2}
          value={text}
          onChange={setText}
        />
      </div>
      {problem && <Notice tone="error" title={problem} />}
      {read.error && <FailureNotice error={read.error} />}
      {view.gap && <Notice>{view.gap}</Notice>}
      <Refusals readings={shown} />
      {isOfOtherCluster && (
        <Notice>
          No node here is named as kind names the nodes of this file, so this is what the file alone shows.
        </Notice>
      )}
      {filter && nodes.length === 0 && <Empty title="No node has such a name" />}
      {reports.map((report) => (
        <Report key={report.nodes[0]} report={report} />
      ))}
      {configs.size > 0 && <Effective configs={configs} />}
    </>
  );
}

const NO_CLUSTER: Kubelets = { nodes: [] };

/** A kind file can be judged with no cluster. */
export function KubeletSettings(): ReactNode {
  const query = useView("/kubelet");
  return (
    <>
      <Loaded query={query}>{({ nodes }) => nodes.length === 0 && <Empty title="The cluster has no nodes" />}</Loaded>
      {!query.isPending && <Comparison view={query.data ?? NO_CLUSTER} />}
    </>
  );
}
