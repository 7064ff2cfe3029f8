import { POLL, useView } from "@/components/data/queries";
import { Section, Table } from "@/components/ui/layout";
import { Empty, Loaded } from "@/components/ui/loaded";
import { Notice } from "@/components/ui/notice";
import { Snippet } from "@/components/ui/snippet";
import { StateBadge } from "@/components/ui/state";
import { groupBy } from "@/lib/kube/collections";
import { DISTRIBUTION_NAMES } from "@/lib/kube/nodes";
import { countOf, listOf } from "@/lib/kube/text";
import type { Nodes } from "@/lib/server/views/nodes";
import type { Schedulability, NodeSummary } from "@/lib/site/nodes";
import type { ReactNode } from "react";
import { Differences } from "./differences";

const OTHER_ROLES = { server: "control plane", etcd: "etcd", agent: "worker" };

/** One flag a line, with its value. */
function formatArgs(args: string[]): string {
  const startsLine = (arg: string, i: number): boolean =>
    arg.startsWith("-") && !/^--[\w-]+-arg$/.test(args[i - 1] ?? "");
  return args.map((arg, i) => (i === 0 ? arg : `${startsLine(arg, i) ? "\n" : " "}${arg}`)).join("");
}

function SchedulabilityCell({
  label,
  schedulability: { possible, reasons },
}: {
  label: string;
  schedulability: Schedulability;
}): ReactNode {
  return (
    <td data-label={label} className={possible ? "min-w-32" : "min-w-60"}>
      {possible ? "Yes" : "No"}
      {reasons.map((reason) => (
        <p key={reason} className="text-xs wrap-anywhere text-soft">
          It {reason}.
        </p>
      ))}
    </td>
  );
}

function NodeRow({ node }: { node: NodeSummary }): ReactNode {
  return (
    <tr>
      <th scope="row" className="max-sm:basis-full sm:whitespace-nowrap">
        <p className="font-medium">{node.name}</p>
        <p className="text-xs text-soft">
          {node.distribution ? `${DISTRIBUTION_NAMES[node.distribution]} ${node.role}` : OTHER_ROLES[node.role]}
        </p>
      </th>
      <td className={node.ready ? "" : "min-w-48"}>
        <StateBadge state={node.ready ? "healthy" : "stuck"}>{node.ready ? "Ready" : "Not ready"}</StateBadge>
        {node.notReadyMessage && <p className="max-w-xs text-xs text-soft">{node.notReadyMessage}</p>}
      </td>
      <td className="font-mono text-xs leading-5 whitespace-nowrap">{node.version}</td>
      <SchedulabilityCell label="Takes an install pod" schedulability={node.installPod.normal} />
      <SchedulabilityCell label="Takes a bootstrap pod" schedulability={node.installPod.bootstrap} />
      <td data-label="Taints">
        {node.taints.map((taint) => (
          <p key={taint} className="min-w-40 font-mono text-xs leading-5 wrap-anywhere">
            {taint}
          </p>
        ))}
        {node.taints.length === 0 && <span className="text-soft">none</span>}
      </td>
      <td data-label="Disabled">{node.disabled.join(", ") || <span className="text-soft">none</span>}</td>
    </tr>
  );
}

function Arguments({ nodes }: { nodes: NodeSummary[] }): ReactNode {
  const groups = [...groupBy(nodes, ({ args }) => formatArgs(args))].filter(([text]) => text);
  if (groups.length === 0) return null;
  return (
    <Section
      title="Start-up arguments"
      intro="As of each node's last start, config files included. Secrets are masked."
    >
      <div className="divide-y card">
        {groups.map(([text, group]) => (
          <details key={text} open={groups.length <= 3} className="space-y-2 p-3 not-open:space-y-0">
            <summary className="font-medium">{listOf(group.map(({ name }) => name))}</summary>
            <Snippet text={text} />
          </details>
        ))}
      </div>
    </Section>
  );
}

function List({ view: { nodes, disagreements } }: { view: Nodes }): ReactNode {
  if (nodes.length === 0)
    return <Empty title="The cluster has no nodes">Nothing can be installed until one joins.</Empty>;
  const hasInstallPods = nodes.some(({ distribution }) => distribution);
  const shutOut = (["normal", "bootstrap"] as const).filter(
    (type) => hasInstallPods && !nodes.some(({ installPod }) => installPod[type].possible),
  );
  return (
    <>
      {shutOut.length > 0 && <Notice tone="warning" title={`No node takes a ${shutOut.join(" or a ")} install pod.`} />}
      {disagreements.length > 0 && (
        <Section
          title={
            <StateBadge state="warning">The servers disagree on {countOf(disagreements.length, "setting")}</StateBadge>
          }
          intro="Each server applies its own settings, so the cluster can change with whichever started last."
        >
          <Differences
            label="Where servers disagree"
            differences={disagreements.map(({ setting, groups }) => ({ name: setting, groups }))}
          />
        </Section>
      )}
      <Table
        label="Nodes"
        stacks
        columns={["Node", "State", "Version", "Takes an install pod", "Takes a bootstrap pod", "Taints", "Disabled"]}
      >
        {nodes
          .toSorted((a, b) => Number(a.ready) - Number(b.ready))
          .map((node) => (
            <NodeRow key={node.name} node={node} />
          ))}
      </Table>
      <Arguments nodes={nodes} />
    </>
  );
}

export function NodeList(): ReactNode {
  return <Loaded query={useView("/nodes", POLL)}>{(view) => <List view={view} />}</Loaded>;
}
