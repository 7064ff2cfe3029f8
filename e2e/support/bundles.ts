import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "@/e2e/sandbox";
import { asSupportBundleKit, asTroubleshoot, filesFrom, zipOf } from "@/fixtures/bundles";
import { type Files, writeTarGz } from "@/lib/helm/tar";
import type { Pod } from "@/lib/kube/types";

const KINDS =
  "addons,helmcharts,helmchartconfigs,jobs,pods,events,nodes,namespaces,deployments,daemonsets,statefulsets,services,endpointslices,configmaps,crds";

/** The cluster as it is, unmasked, in the layout of a snapshot. */
async function collect({ api, kubectl }: Sandbox): Promise<Files> {
  const { stdout } = await kubectl(["get", "-A", "-o", "json", "--show-managed-fields", KINDS]);
  const pods = (JSON.parse(stdout) as { items: Pod[] }).items.filter(({ kind }) => kind === "Pod");
  const texts: [string, string][] = [
    ["objects.json", stdout],
    ["snapshot.json", JSON.stringify({ takenAt: new Date().toISOString() })],
  ];
  for (const { metadata, spec } of pods) {
    for (const { name } of spec?.containers ?? []) {
      for (const previous of [false, true]) {
        const url = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/log?container=${name}&previous=${previous}`;
        const log = await api.text(url).catch(() => undefined);
        if (log)
          texts.push([`logs/${metadata.namespace}/${metadata.name}/${name}${previous ? ".previous" : ""}.log`, log]);
      }
    }
  }
  return filesFrom(texts);
}

/** Saves the sandbox in each layout. Real kubectl makes the dumps. */
export async function bundlesOf(sandbox: Sandbox): Promise<{ path: string; isInferred: boolean }[]> {
  const saved = (name: string, content: string | Buffer): string => {
    writeFileSync(join(sandbox.dir, name), content);
    return join(sandbox.dir, name);
  };
  const dump = async (...flags: string[]): Promise<string> =>
    (await sandbox.kubectl(["cluster-info", "dump", ...flags])).stdout;
  const files = await collect(sandbox);
  const folder = join(sandbox.dir, "cluster-info");
  await dump("--namespaces", "kube-system,apps", "--output-directory", folder);
  const dumps = [folder, saved("dump.txt", await dump("-A")), saved("dump.yaml", await dump("-o", "yaml"))];
  const bundles = [
    saved("kit.zip", zipOf(asSupportBundleKit(files))),
    saved("troubleshoot.tar.gz", writeTarGz(asTroubleshoot(files))),
  ];
  return [
    ...bundles.map((path) => ({ path, isInferred: false })),
    ...dumps.map((path) => ({ path, isInferred: true })),
  ];
}
