import { apiPath } from "@/lib/cluster/client";
import { missingKindsOf } from "@/lib/diagnose/rules/apply/helm-error";
import { type Release, toBase64 } from "@/lib/helm/record";
import { identify, splitDocuments } from "@/lib/helm/rendered";
import { recordKindOf } from "@/lib/helm/revisions";
import { releaseNameOf } from "@/lib/helm/source";
import { Failure } from "@/lib/kube/failure";
import { getIn } from "@/lib/kube/json";
import { resourceOf } from "@/lib/kube/kinds";
import { firstLineOf } from "@/lib/kube/text";
import type { DataObject, KubeObject } from "@/lib/kube/types";
import { toYaml } from "@/lib/yaml/write";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import type { ClusterReader, ExtraKind } from "./cluster-reader";
import { Gate, type NotedWrite } from "./gate";
import type { Helm } from "./helm";
import type { HelmError, Run } from "./run";

/** Has real Helm carry out the run against the gate. Where Helm stops at one fault, it is helped past and run again. */

export interface Stage {
  helm: Helm;
  reader: ClusterReader;
  run: Run;
  /** The path of the chart's archive. */
  archive: string;
}

/** What Helm has been helped past. */
interface Allowances {
  extraKinds: ExtraKind[];
  takesOwnership: boolean;
  /** The stored manifest, as Helm is to read it. */
  manifest: string;
}

export interface Rendering extends Pick<Gate, "prelude" | "record" | "writes" | "forbidden" | "secrets"> {
  /** Absent if Helm could not be brought to its end. */
  release?: Release;
  errors: HelmError[];
  allowances: Allowances;
}

const MAX_RUNS = 6;
/** These say nothing of the chart. A confined Helm, for one, sees neither its files nor the gate. */
const OWN_TROUBLE =
  /^Error: (\w+ FAILED: )?(unknown flag|path "[^"]*" not found|(cluster reachability check failed: )?kubernetes cluster unreachable)/i;
const UNMAPPED = /resource mapping not found for name: "([^"]*)" namespace: "([^"]*)" from "": no matches for kind .*/g;

async function currentRecordOf({ chart, upgrades }: Run, manifest: string): Promise<DataObject | undefined> {
  if (!upgrades) return undefined;
  const { name, namespace } = releaseNameOf(chart);
  const { release, newest: version } = upgrades;
  const kind = recordKindOf(chart);
  const stored = { metadata: release.chart?.metadata };
  const body = {
    name,
    namespace,
    version,
    info: { status: "deployed" },
    chart: stored,
    config: release.config,
    manifest,
  };
  const encoded = (await promisify(gzip)(JSON.stringify(body), { level: 1 })).toString("base64");
  const metadata = { name: `sh.helm.release.v1.${name}.v${version}`, namespace };
  return { apiVersion: "v1", kind, metadata, data: { release: kind === "Secret" ? toBase64(encoded) : encoded } };
}

/** What `--create-namespace` sends. Helm itself would first want the cluster's whole OpenAPI document. */
function namespaceWriteOf({ chart, upgrades }: Run): NotedWrite[] {
  if (upgrades || !chart.spec?.createNamespace) return [];
  const name = releaseNameOf(chart).namespace;
  const object = { apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { name } } };
  const [path, body] = [apiPath(resourceOf("Namespace"), "", name), Buffer.from(JSON.stringify(object))];
  return [{ method: "POST", path, contentType: "application/json", body, object }];
}

async function runHelm(
  { helm, reader, run, archive }: Stage,
  allowances: Allowances,
  env: Record<string, string> = {},
): Promise<Rendering> {
  const { name, namespace } = releaseNameOf(run.chart);
  const kind = recordKindOf(run.chart);
  const current = await currentRecordOf(run, allowances.manifest);
  const gate = new Gate({
    reader,
    records: { path: apiPath(resourceOf(kind), namespace), kind, current },
    extraKinds: allowances.extraKinds,
    wantsWholeObjects: run.isServerSide,
    version: run.future?.version,
  });
  try {
    const context = `refloat-${crypto.randomUUID()}`;
    const kubeconfig = {
      clusters: [{ name: "gate", cluster: { server: await gate.open() } }],
      contexts: [{ name: context, context: { cluster: "gate" } }],
    };
    const args = [
      ...(run.upgrades ? ["upgrade", "--history-max=0"] : ["install"]),
      ...(allowances.takesOwnership ? ["--take-ownership"] : []),
      // A server-side apply is sent by the trial, so that either Helm can rehearse either Job.
      ...((await helm.version()).startsWith("3.") ? [] : ["--server-side=false"]),
      // A schema's $ref can name any file or address.
      "--skip-schema-validation",
      "--disable-openapi-validation",
      "--no-hooks",
      "--qps=10000",
      "--burst-limit=10000",
      // This is a real run, and `helm` may be a script that names a real cluster. Flags win, and no other file has this context.
      `--kubeconfig=${await helm.write(context, JSON.stringify(kubeconfig))}`,
      `--kube-context=${context}`,
      "--kube-apiserver=",
      "--output=json",
      "--values=-",
      `--namespace=${namespace}`,
    ];
    const { stdout, error } = await helm.run([...args, "--", name, archive], {
      stdin: toYaml(run.values),
      env: { ...env, HELM_DRIVER: kind.toLowerCase() },
    });
    if (gate.fault) throw gate.fault;
    if (error && OWN_TROUBLE.test(error))
      throw new Failure("unavailable", `Helm does not work here: ${firstLineOf(error.replaceAll(gate.prefix, ""))}`);
    const { record, writes, forbidden, secrets } = gate;
    const prelude = [...gate.prelude, ...namespaceWriteOf(run)];
    const errors = error ? [{ message: error.replaceAll(gate.prefix, ""), failsRelease: Boolean(record) }] : [];
    const release = error ? undefined : (JSON.parse(stdout) as Release);
    return { prelude, record, writes, forbidden, secrets, allowances, errors, release };
  } finally {
    gate.close();
  }
}

export function kindsDefinedBy(objects: readonly (KubeObject | undefined)[]): ExtraKind[] {
  return objects.flatMap((object) => {
    const versions = object?.kind === "CustomResourceDefinition" ? getIn(object, ["spec", "versions"]) : [];
    return (Array.isArray(versions) ? versions : [])
      .filter((version) => getIn(version, ["served"]))
      .map((version) => ({
        apiVersion: `${getIn(object, ["spec", "group"])}/${getIn(version, ["name"])}`,
        kind: String(getIn(object, ["spec", "names", "kind"])),
        namespaced: getIn(object, ["spec", "scope"]) !== "Cluster",
      }));
  });
}

function without(kinds: readonly ExtraKind[], known: readonly ExtraKind[]): ExtraKind[] {
  return kinds.filter(
    (one) => !known.some(({ apiVersion, kind }) => apiVersion === one.apiVersion && kind === one.kind),
  );
}

async function unservedAmong(reader: ClusterReader, kinds: readonly ExtraKind[]): Promise<ExtraKind[]> {
  const served = await Promise.all(kinds.map((kind) => reader.resourceOf(kind)));
  return kinds.filter((_, i) => !served[i]);
}

/** One error for each object whose kind the cluster does not serve. */
function unmappedIn(message: string): HelmError[] {
  const prefix = message.includes("current release manifest") ? "current release manifest: " : "";
  return [...message.matchAll(UNMAPPED)].flatMap(([line, name = "", namespace = ""]) =>
    missingKindsOf(line).map(({ kind, apiVersion }) => ({
      // The Job's Helm validates, and so says this before it looks for the kind.
      message: apiVersion ? prefix + line : `error validating data: apiVersion not set`,
      object: { kind, namespace, name },
      failsRelease: false,
    })),
  );
}

/** The faults in an attempt that Helm can be helped past, and how. Undefined if there are none. */
async function wayPast(
  { reader }: Stage,
  { errors: [error], prelude, allowances }: Rendering,
): Promise<{ errors: HelmError[]; allowances: Allowances } | undefined> {
  const { extraKinds, takesOwnership, manifest } = allowances;
  // The Job installs the crds/ folder before it renders, so templates see those kinds.
  const fromCrds = await unservedAmong(
    reader,
    without(kindsDefinedBy(prelude.map(({ object }) => object)), extraKinds),
  );
  if (fromCrds.length > 0)
    return { errors: [], allowances: { ...allowances, extraKinds: [...extraKinds, ...fromCrds] } };

  const message = error?.message ?? "";
  // The trial finds every such object, and Helm only the first.
  if (!takesOwnership && message.includes("exists and cannot be imported into the current release"))
    return { errors: [], allowances: { ...allowances, takesOwnership: true } };

  const missing = missingKindsOf(message);
  if (missing.length === 0 || message.includes("error calling lookup")) return undefined;
  const errors = unmappedIn(message);
  if (message.includes("current release manifest")) {
    const isServed = (document: string): boolean => without([identify(document) ?? []].flat(), missing).length > 0;
    return {
      // The Job first runs mapkubeapis, which takes Kubernetes' own old versions out of the record.
      errors: errors.filter((one) => !missingKindsOf(one.message)[0]?.isBuiltIn),
      allowances: { ...allowances, manifest: splitDocuments(manifest).filter(isServed).join("\n---\n") },
    };
  }
  const unknown = without(missing, extraKinds).filter(({ apiVersion }) => apiVersion);
  return unknown.length > 0
    ? { errors, allowances: { ...allowances, extraKinds: [...extraKinds, ...unknown] } }
    : undefined;
}

export async function render(stage: Stage): Promise<Rendering> {
  const { chart, upgrades, future } = stage.run;
  const passed: HelmError[] = [];
  let allowances: Allowances = {
    extraKinds: await unservedAmong(stage.reader, future?.kinds ?? []),
    takesOwnership: chart.spec?.takeOwnership === true,
    manifest: upgrades?.release.manifest ?? "",
  };
  for (let runs = 1; ; runs++) {
    const rendering = await runHelm(stage, allowances);
    const way = runs < MAX_RUNS ? await wayPast(stage, rendering) : undefined;
    if (way) {
      passed.push(...way.errors);
      ({ allowances } = way);
      continue;
    }
    const [last] = rendering.errors;
    if (last && rendering.forbidden.size > 0) {
      const [path] = rendering.forbidden;
      throw new Failure(
        "forbidden",
        `The chart looks up ${path}, which you may not read, and does not render without.`,
      );
    }
    const unmapped = unmappedIn(last?.message ?? "");
    return { ...rendering, errors: [...passed, ...(unmapped.length > 0 ? unmapped : rendering.errors)] };
  }
}

/** The same run as if it came one revision and some hours later. What differs is new at every run. */
export function renderAgain(stage: Stage, { allowances }: Rendering): Promise<Rendering> {
  const { run } = stage;
  const upgrades = run.upgrades && { ...run.upgrades, newest: run.upgrades.newest + 1 };
  return runHelm({ ...stage, run: { ...run, upgrades } }, allowances, { TZ: "Pacific/Kiritimati" });
}
