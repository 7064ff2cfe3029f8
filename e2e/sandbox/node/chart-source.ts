import { writeFileSync } from "node:fs";
import type { Files } from "./mounts";
import type { Shell } from "./shell";

export type Env = Record<string, string | undefined>;

/** What answers at `https://%{KUBERNETES_API}%/static/`. */
export interface StaticFiles {
  host: string;
  caPem: string;
}

export interface SourceInput {
  shell: Shell;
  env: Env;
  files: Files;
  staticFiles: StaticFiles;
  dialFailure(url: string): Promise<string | undefined>;
}

export interface ChartSource {
  /** Helm's CHART argument. */
  chart: string;
  flags: string[];
  /** The error that fetching it would give, when its host is out of reach. */
  unreachable?: string;
}

/** Unpacks inline content or adds the repository. Gives nothing if that failed. */
export async function prepareSource(input: SourceInput): Promise<ChartSource | undefined> {
  const { shell, env, files, staticFiles, dialFailure } = input;
  const { NAME = "", CHART = "", REPO = "", VERSION } = env;

  const content = files.get(`/chart/${NAME}.tgz.base64`)?.toString().replaceAll("\n", "");
  if (content !== undefined) {
    shell.trace("base64", "-d", `/chart/${NAME}.tgz.base64`);
    if (!/^[A-Za-z0-9+/]*={0,2}$/.test(content) || content.length % 4 !== 0) {
      shell.print("base64: invalid input");
      return undefined;
    }
    const chart = shell.path(`/tmp/${NAME}.tgz`);
    writeFileSync(chart, Buffer.from(content, "base64"));
    return { chart, flags: [] };
  }

  const chart = CHART.replaceAll("%{KUBERNETES_API}%", staticFiles.host);
  const tlsFlags = trustFlags(input, chart === CHART ? [] : [staticFiles.caPem]);
  const flags = env.PLAIN_HTTP === "true" ? [...tlsFlags, "--plain-http"] : tlsFlags;

  if (chart.includes("://")) {
    const failure = await dialFailure(chart);
    const [, host, repository] = /^oci:\/\/([^/]+)\/(.*)$/.exec(chart) ?? [];
    const scheme = env.PLAIN_HTTP === "true" ? "http" : "https";
    const url = host ? `${scheme}://${host}/v2/${repository}/${VERSION ? `manifests/${VERSION}` : "tags/list"}` : chart;
    return { chart, flags, unreachable: failure && `Get "${url}": ${failure}` };
  }
  return !REPO || (await addRepository(input, tlsFlags)) ? { chart, flags } : undefined;
}

function trustFlags({ shell, env, files }: SourceInput, moreAuthorities: string[]): string[] {
  const flags = env.INSECURE_SKIP_TLS_VERIFY === "true" ? ["--insecure-skip-tls-verify"] : [];
  const mounted = [...files].filter(([path]) => path === "/config/ca-file.pem" || path.startsWith("/ca-files/"));
  const authorities = [...mounted.map(([, pem]) => pem.toString()), ...moreAuthorities];
  if (authorities.length === 0) return flags;
  const bundle = shell.path("/tmp/ca-file.pem");
  writeFileSync(bundle, authorities.join("\n"));
  return [...flags, "--ca-file", bundle];
}

async function addRepository({ shell, env, files, dialFailure }: SourceInput, tlsFlags: string[]): Promise<boolean> {
  const { NAME = "", REPO = "" } = env;
  const username = files.get("/auth/username")?.toString();
  const args = ["repo", "add", ...tlsFlags];
  if (username) args.push("--username", username, "--password-stdin");
  if (env.AUTH_PASS_CREDENTIALS === "true") args.push("--pass-credentials");
  args.push(NAME, REPO);

  const failure = /^https?:/.test(REPO) && (await dialFailure(REPO));
  if (failure) {
    const index = `${REPO.replace(/\/$/, "").replace(/(\/\/[^/:@]*):[^/@]*@/, "$1:***@")}/index.yaml`;
    const verdict = `looks like "${REPO}" is not a valid chart repository or cannot be reached`;
    shell.failHelm(args, `${verdict}: Get "${index}": ${failure}`);
    return false;
  }
  const added = await shell.helm(args, { stdin: files.get("/auth/password")?.toString() });
  return added.code === 0 && (await shell.helm(["repo", "update"])).code === 0;
}
