import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Api } from "../api";
import { paths } from "../support/objects";
import type { Pod, Volume, VolumeSource } from "../types";

/** File contents by their path in the container. */
export type Files = Map<string, Buffer>;

type Source = VolumeSource & { kind: "secret" | "configmap" };

/** Reads the pod's Secret and ConfigMap volumes, or gives the kubelet's message for the first that it cannot mount. */
export async function readVolumes(api: Api, pod: Pod): Promise<Files | string> {
  const files: Files = new Map();
  const mounts = pod.spec.containers.flatMap((container) => container.volumeMounts ?? []);
  for (const volume of pod.spec.volumes ?? []) {
    const mountPath = mounts.find(({ name }) => name === volume.name)?.mountPath;
    if (!mountPath) continue;
    const failed = `MountVolume.SetUp failed for volume "${volume.name}" :`;
    for (const { kind, secretName, name = secretName, items, optional } of sourcesOf(volume)) {
      const object = await api.get(
        (kind === "secret" ? paths.secrets : paths.configMaps)(pod.metadata.namespace, name),
      );
      if (!object && !optional) return `${failed} ${kind} "${name}" not found`;
      const data = object?.data ?? {};
      for (const { key, path } of items ?? Object.keys(data).map((each) => ({ key: each, path: each }))) {
        const value = data[key];
        if (value !== undefined) {
          files.set(resolve("/", mountPath, path), Buffer.from(value, kind === "secret" ? "base64" : "utf8"));
        } else if (!optional) {
          const what =
            kind === "secret" ? "references non-existent secret" : "configmap references non-existent config";
          return `${failed} ${what} key: ${key}`;
        }
      }
    }
  }
  return files;
}

function sourcesOf(volume: Volume): Source[] {
  return (volume.projected?.sources ?? [volume]).flatMap(({ secret, configMap }): Source[] => {
    if (secret) return [{ ...secret, kind: "secret" }];
    return configMap ? [{ ...configMap, kind: "configmap" }] : [];
  });
}

/** Lays the files out under a fresh `root`, which stands in for the container's file system. */
export function writeFiles(root: string, files: Files): void {
  rmSync(root, { recursive: true, force: true });
  mkdirSync(join(root, "tmp"), { recursive: true });
  for (const [path, content] of files) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}
