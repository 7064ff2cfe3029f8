import type { Source } from "@/lib/cluster/source";
import { fromBase64 } from "@/lib/helm/record";
import { sourceTypeOf } from "@/lib/helm/source";
import { isPresent } from "@/lib/kube/collections";
import { Failure } from "@/lib/kube/failure";
import { getIn, mapValues } from "@/lib/kube/json";
import { firstLineOf, formatBytes } from "@/lib/kube/text";
import type { HelmChart } from "@/lib/kube/types";
import { mkdir, readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Helm, HelmResult } from "./helm";

/** Only under `--fetch-charts`: Helm asks a chart's repository or registry, with the logins that its Job would use. */

export const MAX_ARCHIVE_BYTES = 20 * 2 ** 20;
const REPO = "source";
const NETWORK_SETTINGS = /^(https?_proxy|no_proxy|ssl_cert_(file|dir))$/i;

export class Repository {
  private constructor(
    private readonly helm: Helm,
    private readonly chart: HelmChart,
    /** How Helm is to name the chart, and the flags that go with that. */
    private readonly reference: string,
    private readonly flags: string[],
  ) {}

  /** Addresses and logins go into Helm's own files, and so stay off its command line. */
  static async open(helm: Helm, chart: HelmChart, source: Pick<Source, "get">): Promise<Repository> {
    const { spec = {}, metadata } = chart;
    const dataOf = async (kind: "Secret" | "ConfigMap", name?: string): Promise<Record<string, string>> => {
      const object = name ? await source.get(kind, { namespace: metadata.namespace ?? "", name }) : undefined;
      return mapValues(object?.data ?? {}, (value) => (kind === "Secret" ? fromBase64(value) : value));
    };
    const fileOf = async (name: string, content?: string): Promise<string | undefined> =>
      content ? helm.write(name, content) : undefined;
    const authorities = [spec.repoCA, ...Object.values(await dataOf("ConfigMap", spec.repoCAConfigMap?.name))];
    const caFile = await fileOf("ca.pem", authorities.filter(isPresent).join("\n"));
    const type = sourceTypeOf(chart);
    const flags = [
      caFile && `--ca-file=${caFile}`,
      spec.insecureSkipTLSVerify && "--insecure-skip-tls-verify",
      spec.plainHTTP && type === "oci" && "--plain-http",
    ].filter(isPresent);
    if (type === "oci") {
      const logins = await dataOf("Secret", spec.dockerRegistrySecret?.name);
      // Only the logins: the rest of such a file can name programs to run.
      await helm.write("registry/config.json", JSON.stringify({ auths: authsIn(logins[".dockerconfigjson"]) }));
      if (/^oci:\/\/[^/]*@/.test(spec.chart ?? "")) throw new Failure("invalid", "An oci:// address takes no login.");
      return new Repository(helm, chart, spec.chart ?? "", flags);
    }

    const login = type === "repo" ? await dataOf("Secret", spec.authSecret?.name) : {};
    const entry = {
      name: REPO,
      url: type === "repo" ? spec.repo : spec.chart,
      username: login.username,
      password: login.password,
      certFile: await fileOf("tls.crt", login["tls.crt"]),
      keyFile: await fileOf("tls.key", login["tls.key"]),
      caFile,
      insecure_skip_tls_verify: spec.insecureSkipTLSVerify,
      pass_credentials_all: getIn(spec, ["authPassCredentials"]),
    };
    await helm.write("repositories.yaml", JSON.stringify({ repositories: [entry] }));
    const repository = new Repository(helm, chart, `${REPO}/${type === "repo" ? spec.chart : "chart"}`, flags);
    if (type === "repo") await repository.require(["repo", "update", REPO]);
    else {
      const entries = { chart: [{ apiVersion: "v2", name: "chart", version: "0.0.0", urls: [spec.chart] }] };
      await helm.write(`cache/repository/${REPO}-index.yaml`, JSON.stringify({ apiVersion: "v1", entries }));
    }
    return repository;
  }

  /** Newest first. Helm has no command that lists a registry's tags, so of those it gives the newest alone. */
  async versions(): Promise<string[]> {
    const type = sourceTypeOf(this.chart);
    if (type === "url") return [];
    if (type === "oci") {
      const shown = await this.require(["show", "chart", ...this.flags, "--", this.reference]);
      return [/^version: *["']?([^\s"']+)/m.exec(shown)?.[1]].filter(isPresent);
    }
    const listed = await this.require([
      "search",
      "repo",
      "--versions",
      "--devel",
      "--output=json",
      "--",
      this.reference,
    ]);
    const found = JSON.parse(listed) as { name: string; version: string }[];
    return found.filter(({ name }) => name === this.reference).map(({ version }) => version);
  }

  /** Gives Helm's error if the repository answers, and lacks the chart or its version. */
  async pull(): Promise<Buffer | { missing: string }> {
    const folder = this.helm.pathTo("pulled");
    await mkdir(folder, { recursive: true });
    const version = sourceTypeOf(this.chart) === "url" ? undefined : this.chart.spec?.version;
    const flags = [...this.flags, `--destination=${folder}`, ...(version ? [`--version=${version}`] : [])];
    const { error } = await this.run(["pull", ...flags, "--", this.reference]);
    if (error && /no chart (name|version) found|improper constraint/.test(error)) return { missing: error };
    const [name] = await readdir(folder);
    if (error || !name) throw unfetched(error ?? "");
    if ((await stat(join(folder, name))).size > MAX_ARCHIVE_BYTES)
      throw new Failure("unavailable", `The chart is over the limit of ${formatBytes(MAX_ARCHIVE_BYTES)}.`);
    return readFile(join(folder, name));
  }

  private run(args: string[]): Promise<HelmResult> {
    const env = Object.entries(process.env).filter(([name]) => NETWORK_SETTINGS.test(name));
    return this.helm.run(args, { env: Object.fromEntries(env) });
  }

  private async require(args: string[]): Promise<string> {
    const { stdout, error } = await this.run(args);
    // Helm prints why an index could not be had among its progress. Helm 3 then goes on as if it had.
    const reason = /Unable to get an update.*\n\s*(.*)/.exec(stdout)?.[1] ?? error;
    if (reason) throw unfetched(reason);
    return stdout;
  }
}

function authsIn(dockerConfig = "{}"): unknown {
  try {
    return getIn(JSON.parse(dockerConfig), ["auths"]) ?? {};
  } catch {
    throw new Failure("invalid", "The .dockerconfigjson of the dockerRegistrySecret is not JSON.");
  }
}

/** This machine's network is not the Job's, so it says nothing of whether the Job can fetch. */
function unfetched(reason: string): Failure {
  return new Failure(
    "unavailable",
    `The chart could not be fetched from here: ${firstLineOf(reason.replace(/^Error: /, ""))}`,
  );
}
