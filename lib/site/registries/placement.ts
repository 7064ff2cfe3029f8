import { isPresent, unique } from "@/lib/kube/collections";
import type { Distribution } from "@/lib/kube/nodes";
import { listOf, sh } from "@/lib/kube/text";
import { configDirOf, restartSteps, type Step } from "@/lib/site/step";
import { toYaml } from "@/lib/yaml/write";
import { type Registries, TLS_FILES } from "./model";

export interface RegistriesSite {
  distribution: Distribution;
  /** Who reads the file: the node itself (the default), rancher-system-agent, or a node that Rancher provisions. */
  reader?: "node" | "system-agent" | "rancher";
  /** The node's `private-registry` argument, if it has one. */
  privateRegistry?: string;
}

export interface RegistriesPlacement {
  /** Absent where a file on the node would be overwritten. */
  path?: string;
  steps: Step[];
}

const AGENT_DIR = "/etc/rancher/agent";

/** Where a registries.yaml goes, and what to restart. */
export function registriesPlacement(site: RegistriesSite, registries?: Registries): RegistriesPlacement {
  const { distribution, reader = "node", privateRegistry } = site;
  const nodePath = privateRegistry ?? `${configDirOf(distribution)}/registries.yaml`;
  if (reader === "rancher") return { steps: rancherSteps(nodePath) };
  const path = reader === "node" ? nodePath : `${AGENT_DIR}/registries.yaml`;
  const certificates = unique(
    (registries?.configs ?? []).flatMap(({ tls }) => TLS_FILES.map((field) => tls?.[field])).filter(isPresent),
  );
  const steps = [
    {
      text: "This replaces any file that a node has there. Start from that file, or its mirrors and logins are lost.",
      command: sh`sudo cat ${path}`,
    },
    certificates.length > 0 && { text: `Copy ${listOf(certificates, Infinity)} to every node.` },
    {
      text: `Save the file as ${path} on every node, for root alone to read.`,
      command: sh`sudo install -D -m 600 registries.yaml ${path}`,
    },
    ...(reader === "node" ? restartSteps(distribution) : agentSteps(path, nodePath)),
    { text: "This file serves image pulls only. Helm does not use it to fetch charts." },
  ];
  return { path, steps: steps.filter(isPresent) };
}

function agentSteps(path: string, nodePath: string): Step[] {
  return [
    { text: `See that ${AGENT_DIR}/config.yaml has this line.`, snippet: toYaml({ agentRegistriesFile: path }) },
    { text: "Restart the agent, on one node at a time.", command: sh`sudo systemctl restart rancher-system-agent` },
    { text: `The agent uses this for its own installer image. Pods' images need ${nodePath} too.` },
  ];
}

function rancherSteps(nodePath: string): Step[] {
  return [
    { text: `Rancher writes ${nodePath}, and overwrites changes that are made on a node.` },
    {
      text: "In Rancher, edit this cluster's configuration, and enter the mirrors, certificates and logins under Registries.",
    },
    {
      text: "Or set spec.rkeConfig.registries on its Cluster, in the management cluster. This lists the fields there.",
      command: sh`kubectl explain clusters.spec.rkeConfig.registries --api-version provisioning.cattle.io/v1 --recursive`,
    },
    { text: "Rancher then updates and restarts the nodes itself." },
  ];
}
