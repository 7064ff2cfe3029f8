import type { Api } from "../api";
import { setReleaseStatus } from "../support/releases";
import { prepareSource, type ChartSource, type SourceInput } from "./chart-source";
import { isAtLeast } from "./images";

export interface ScriptInput extends SourceInput {
  api: Api;
  image: string;
  args: string[];
}

interface Release {
  status: string;
  revision: number;
  applyMethod?: string;
}

const RESUMABLE = ["pending-upgrade", "superseded"];

function interruptedStatusesOf(image: string): string[] {
  return [
    ...["pending-install", "pending-upgrade", "pending-rollback"],
    ...(isAtLeast(image, 9, 2) ? ["uninstalling"] : []),
    ...(isAtLeast(image, 9, 9) ? ["superseded"] : []),
  ];
}

/** What the job image does: looks at the release, then installs, upgrades or removes it. Gives the exit code. */
export async function runInstallScript(input: ScriptInput): Promise<number> {
  const { shell, env, image, args } = input;
  shell.trace("export", `NAME=${env.NAME}`, `TARGET_NAMESPACE=${env.TARGET_NAMESPACE}`);
  if (env.HELM_VERSION === "v2") {
    shell.echo("Helm v2 is EOL effective 2020-11-13; upgrade your chart to helm v3");
    return 64;
  }
  if (args[0] === "delete") return remove(input);

  const source = await prepareSource(input);
  if (!source) return 1;
  const release = await readRelease(input);
  if (!release) return deploy(input, source);

  const expected = env.EXPECTED_RELEASE_REVISION;
  if (expected && isAtLeast(image, 9, 15) && Number(expected) !== release.revision) {
    const mismatch = `Current release revision ${release.revision} does not match expected revision ${expected}`;
    shell.announce(mismatch);
    shell.echo(mismatch);
    return 0;
  }
  if (release.status === "deployed") {
    shell.announce(`Upgrading ${helmName(image)} chart`);
    return deploy(input, source, release);
  }
  if (["failed", "unknown"].includes(release.status)) return applyFailurePolicy(input, source, release);
  if (!interruptedStatusesOf(image).includes(release.status)) return deploy(input, source);

  const { NAME: name = "", TARGET_NAMESPACE: namespace = "", HELM_DRIVER: driver } = env;
  shell.announce(`Resetting ${helmName(image)} release status from '${release.status}' to 'failed'`);
  shell.trace(helmName(image), "set-status", name, "failed", "--namespace", namespace);
  await setReleaseStatus(input.api, { namespace, name, driver }, "failed");
  if (!RESUMABLE.includes(release.status)) return applyFailurePolicy(input, source, { ...release, status: "failed" });
  shell.announce(`Retrying upgrade of ${helmName(image)} chart`);
  return deploy(input, source, release);
}

export function helmName(image: string): string {
  return isAtLeast(image, 9) ? "helm" : "helm_v3";
}

async function applyFailurePolicy(input: ScriptInput, source: ChartSource, release: Release): Promise<number> {
  const { status } = release;
  const { shell, env, image } = input;
  const policy = env.FAILURE_POLICY || "reinstall";
  const isCurrent = isAtLeast(image, 13, 2);
  if (policy === "reinstall") {
    shell.announce(`Uninstalling ${status} ${helmName(image)} chart`);
    await uninstall(input);
    return deploy(input, source);
  }
  if (policy === "retry" && isCurrent) {
    shell.announce(`Upgrading ${env.NAME} from failed state`);
    // The real image also hides the outcome of this upgrade.
    await deploy(input, source, release);
    return 0;
  }
  const aside = isCurrent ? "" : ", not 'reinstall'";
  const refusal =
    policy === "abort" || !isCurrent
      ? `Release status is '${status}' and failure policy is '${policy}'${aside}; waiting for operator intervention`
      : `Unknown failure policy '${policy}'`;
  shell.announce(refusal);
  shell.echo(refusal);
  return 1;
}

/** Upgrades the release that is given, or else installs. */
async function deploy(input: ScriptInput, source: ChartSource, last?: Release): Promise<number> {
  const verb = last ? "upgrade" : "install";
  const { shell, env, image, files } = input;
  if (verb === "install") shell.announce(`Installing ${helmName(image)} chart`);
  const args = [verb, ...input.args.slice(1), env.NAME ?? "", source.chart, ...source.flags, ...timeoutFlags(input)];
  if (env.CONFIG_HASH && isAtLeast(image, 13)) {
    args.push("--labels", `helmcharts.helm.cattle.io/configHash=${env.CONFIG_HASH}`);
  }
  if (isAtLeast(image, 13, 3) && env.SERVER_SIDE) {
    const serverSide = verb === "install" && env.SERVER_SIDE === "auto" ? "true" : env.SERVER_SIDE;
    const mayForce = serverSide !== "auto" || last?.applyMethod === "ssa";
    args.push(`--server-side=${serverSide}`, `--force-conflicts=${mayForce && env.FORCE_CONFLICTS === "true"}`);
  }
  for (const path of [...files.keys()].sort()) {
    if (/^\/config\/.*\.yaml$/.test(path)) args.push("--values", shell.path(path));
  }
  if (source.unreachable) {
    return shell.failHelm(args, `${verb === "install" ? "INSTALLATION FAILED: " : ""}${source.unreachable}`).code;
  }
  return (await shell.helm(args)).code;
}

async function remove(input: ScriptInput): Promise<number> {
  const { shell, image } = input;
  if (await readRelease(input)) {
    shell.announce(`Uninstalling ${helmName(image)} chart`);
    await uninstall(input);
  } else {
    shell.announce(`No ${helmName(image)} chart installed; nothing to delete`);
  }
  // A failed uninstall is swallowed by the real image too.
  return 0;
}

async function uninstall(input: ScriptInput): Promise<void> {
  const { NAME = "", TARGET_NAMESPACE = "" } = input.env;
  await input.shell.helm(["uninstall", NAME, "--namespace", TARGET_NAMESPACE, "--wait", ...timeoutFlags(input)]);
}

async function readRelease({ shell, env }: ScriptInput): Promise<Release | undefined> {
  const { NAME = "", TARGET_NAMESPACE = "" } = env;
  const args = ["status", "--namespace", TARGET_NAMESPACE, NAME, "--output", "json"];
  const { code, stdout } = await shell.helm(args, { capture: true });
  if (code !== 0) return undefined;
  const { info, version, apply_method } = JSON.parse(stdout) as {
    info: { status: string };
    version: number;
    apply_method?: string;
  };
  shell.trace(`STATUS=${info.status}`, `REVISION=${version}`);
  return { status: info.status, revision: version, applyMethod: apply_method };
}

function timeoutFlags({ env }: ScriptInput): string[] {
  return env.TIMEOUT ? ["--timeout", env.TIMEOUT] : [];
}
