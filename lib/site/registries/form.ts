import { groupBy, isPresent } from "@/lib/kube/collections";
import { parseImage } from "@/lib/kube/image";
import type { Distribution } from "@/lib/kube/nodes";
import { configDirOf } from "@/lib/site/step";
import { defaultEndpointOf, isHost } from "./endpoint";
import { hostsFileFor, type NodeSettings } from "./hosts-file";
import { type HostConfig, type Mirror, parseRegistries, type Registries } from "./model";

export interface FailingPull {
  image: string;
  /** `other` is often a rate limit, which a mirror avoids. Any further cause is nothing that registries.yaml can fix. */
  cause: "unreachable" | "untrusted" | "plain-http" | "unauthorized" | "not-found" | "other" | (string & {});
  /** The host and port that the error names, where a mirror was being tried. */
  host?: string;
}

/** The registry or mirror that a pull's error names. A token service on another host is not it. */
export function hostInPullError(message: string): string | undefined {
  const [, inUrl, named] = /https?:\/\/([^/\s"]+)\/[^\s"]*\/(?:manifests|blobs)\/|from host (\S+)/.exec(message) ?? [];
  return [inUrl, named].find((host) => host !== undefined && isHost(host));
}

/** Each pull with its image's registry, and the host that was being asked. */
export function failuresOf(pulls: readonly FailingPull[]): { registry: string; cause: string; host: string }[] {
  return pulls.flatMap(({ image, cause, host }) => {
    const registry = parseImage(image)?.registry;
    return registry ? { registry, cause, host: host ?? defaultEndpointOf(registry).host } : [];
  });
}

/** A first form for the builder. What only the operator knows is left empty; `formGaps` lists it. */
export function formFromPulls(pulls: readonly FailingPull[], distribution: Distribution = "k3s"): Registries {
  const failures = failuresOf(pulls);
  const mirrors = [...groupBy(failures, ({ registry }) => registry)].flatMap(([registry, group]): Mirror[] => {
    const plain = group.find(({ cause }) => cause === "plain-http");
    const needsMirror = group.some(({ cause }) => ["unreachable", "not-found", "other"].includes(cause));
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

/** The form for another distribution: CA files in the folder of the one move to that of the other. */
export function movedTo(form: Registries, from: Distribution, to: Distribution): Registries {
  const configs = form.configs.map((config) => {
    const ca_file = config.tls?.ca_file?.replace(`${configDirOf(from)}/`, `${configDirOf(to)}/`);
    return ca_file ? { ...config, tls: { ...config.tls, ca_file } } : config;
  });
  return { ...form, configs };
}

/** Adds what `more` has and the form lacks. What was typed stays. */
export function mergeForms(form: Registries, more: Registries): Registries {
  const configs = form.configs.map((config) => ({
    ...more.configs.find(({ host }) => host === config.host),
    ...config,
  }));
  const isNew = ({ registry }: Mirror): boolean => !form.mirrors.some((one) => one.registry === registry);
  return {
    mirrors: [...form.mirrors, ...more.mirrors.filter(isNew)],
    configs: [...configs, ...more.configs.filter(({ host }) => !configs.some((one) => one.host === host))],
  };
}

/** What is still to be filled in, as sentences. `original` is the file that the form is merged into. */
export function formGaps({ mirrors, configs }: Registries, original = "", node: NodeSettings = {}): string[] {
  const pasted = parseRegistries(original);
  return [
    ...mirrors.flatMap(({ registry, endpoints, rewrites }) => {
      if (!registry.trim()) return "Name the registry to mirror.";
      const hasOther = node.hasEmbeddedRegistry || hostsFileFor(pasted, registry.trim())?.endpoints.length;
      const lacksAddress = endpoints.length === 0 ? !hasOther : endpoints.some((address) => !address.trim());
      return [
        lacksAddress && `Give the address of the mirror for ${registry}.`,
        rewrites.some(({ pattern }) => !pattern.trim()) && `Fill in the rewrite for ${registry}, or remove it.`,
      ];
    }),
    ...configs.map(({ host, auth }) => {
      if (!host.trim()) return "Name the host that the TLS settings or the login are for.";
      const hasLogin = auth?.auth || auth?.identity_token || (auth?.username && auth.password);
      const login = auth && "identity_token" in auth ? "token" : "username and password";
      return auth && !hasLogin && `Give the ${login} for ${host}.`;
    }),
  ].filter(isPresent);
}
