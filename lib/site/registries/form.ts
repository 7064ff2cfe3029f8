import { groupBy, isPresent } from "@/lib/kube/collections";
import { parseImage } from "@/lib/kube/image";
import type { Distribution } from "@/lib/kube/nodes";
import { configDirOf } from "@/lib/site/step";
import { defaultEndpointOf } from "./endpoint";
import type { HostConfig, Mirror, Registries } from "./model";

export interface FailingPull {
  image: string;
  /** Any other cause is nothing that registries.yaml can mend. */
  cause: "unreachable" | "untrusted" | "plain-http" | "unauthorized" | "not-found" | (string & {});
  /** The host and port that the error names, where a mirror was being tried. */
  host?: string;
}

/** A first form for the builder. What only the operator knows is left empty; `formGaps` lists it. */
export function formFromPulls(pulls: readonly FailingPull[], distribution: Distribution = "k3s"): Registries {
  const failures = pulls.flatMap(({ image, cause, host }) => {
    const registry = parseImage(image)?.registry;
    return registry ? { registry, cause, host: host ?? defaultEndpointOf(registry).host } : [];
  });
  const mirrors = [...groupBy(failures, ({ registry }) => registry)].flatMap(([registry, group]): Mirror[] => {
    const plain = group.find(({ cause }) => cause === "plain-http");
    const needsMirror = group.some(({ cause }) => cause === "unreachable" || cause === "not-found");
    return plain || needsMirror ? [{ registry, endpoints: [plain ? `http://${plain.host}` : ""], rewrites: [] }] : [];
  });
  const configs = [...groupBy(failures, ({ host }) => host)].flatMap(([host, group]): HostConfig[] => {
    const has = (wanted: string): boolean => group.some(({ cause }) => cause === wanted);
    const caFile = `${configDirOf(distribution)}/certs/${host.replace(/[^\w.-]/g, "-")}-ca.crt`;
    const settings = {
      ...(has("untrusted") && { tls: { ca_file: caFile } }),
      ...(has("unauthorized") && { auth: { username: "", password: "" } }),
    };
    return settings.tls || settings.auth ? [{ host, ...settings }] : [];
  });
  return { mirrors, configs };
}

/** What is still to be filled in, as sentences. */
export function formGaps({ mirrors, configs }: Registries): string[] {
  return [
    ...mirrors.map(({ registry, endpoints }) => {
      if (!registry.trim()) return "Name the registry to mirror.";
      return endpoints.some((address) => !address.trim()) && `Give the address of the mirror for ${registry}.`;
    }),
    ...configs.map(({ host, auth }) => {
      if (!host.trim()) return "Name the host that the TLS settings or the login are for.";
      const hasLogin = auth?.auth || auth?.identity_token || (auth?.username && auth.password);
      return auth && !hasLogin && `Give the username and password for ${host}.`;
    }),
  ].filter(isPresent);
}
