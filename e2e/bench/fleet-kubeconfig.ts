import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ControlPlane } from "@/e2e/sandbox";
import { type KubeconfigOptions, renderKubeconfig } from "@/e2e/sandbox/kubeconfig";
import { parse, stringify } from "yaml";

/** Writes one kubeconfig with a context for each entry, and gives its path. The first is the current one. */
export function writeFleet(plane: ControlPlane, entries: Record<string, KubeconfigOptions>): string {
  const admin = { server: plane.server, token: plane.adminToken };
  const parts = Object.entries(entries).map(
    ([context, options]) =>
      parse(renderKubeconfig(plane.caPem, { ...admin, context, ...options })) as Record<string, unknown>,
  );
  const merged = ["contexts", "clusters", "users"].map((key) => [key, parts.flatMap((part) => part[key])]);
  const path = join(plane.dir, `fleet-${randomUUID()}.yaml`);
  writeFileSync(path, stringify({ ...parts[0], ...Object.fromEntries(merged) }), { mode: 0o600 });
  return path;
}
