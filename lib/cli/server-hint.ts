import type { Target } from "@/lib/inspect/open";
import { existsSync } from "node:fs";
import { tell } from "./output";

/** Only a server has these. Nothing in them is read. */
const SIGNS = ["k3s", "rke2"].flatMap((name) => [
  `/etc/rancher/${name}/${name}.yaml`,
  `/var/lib/rancher/${name}/server`,
]);

export function isOnServer(exists = existsSync): boolean {
  return SIGNS.some((path) => exists(path));
}

export function hintAtServerFiles({ serverFiles, snapshot }: Target, exists = existsSync): void {
  if (!serverFiles && !snapshot && isOnServer(exists))
    tell("This machine is a server. With --server-files local, Refloat also reads its manifests, config.yaml and log.");
}
