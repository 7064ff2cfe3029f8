import type { Evidence } from "@/lib/diagnose/finding";
import type { Rule } from "@/lib/diagnose/rule";
import { fileEvidence, isAfterCluster } from "@/lib/diagnose/servers/copies";
import { STAGING, startedAtOf } from "@/lib/diagnose/servers/packaged";
import type { ServerSubject } from "@/lib/diagnose/subjects/server";
import { unique } from "@/lib/kube/collections";
import { annotationOf } from "@/lib/kube/marks";
import { nodeArgsOf, serviceOf } from "@/lib/kube/nodes";
import { type Setting, valuesOf } from "@/lib/kube/server";
import { listOf, sh } from "@/lib/kube/text";
import { MASK } from "@/lib/redact/text";
import { isConfigKey, mayHoldSecret } from "@/lib/site/server/config-keys";

interface Flag {
  key: string;
  /** Only the command line has a flag without one. */
  value?: string;
}

function flagsOf(args: readonly string[]): Flag[] {
  const flags: Flag[] = [];
  for (let at = 1; at < args.length; at++) {
    const [key, next] = [args[at]?.replace(/^-+/, "") ?? "", args[at + 1]];
    const isBare = next === undefined || (next.startsWith("--") && !key.endsWith("-arg"));
    flags.push({ key, value: isBare ? undefined : args[++at] });
  }
  return flags;
}

/** A masked value, and a map, which Go prints in a way of its own, cannot be compared. */
function isSame(key: string, written: string, running = "true"): boolean {
  return written === running || mayHoldSecret(key) || written.startsWith("{") || (written + running).includes(MASK);
}

/**
 * A node's arguments are the files' flags and then the command line's, with no mark between them. So a flag counts as
 * removed only if one that is still in the files follows it.
 */
function changedKeysOf(config: readonly Setting[], flags: readonly Flag[]): string[] {
  const firstAt = (key: string): number => flags.findIndex((flag) => flag.key === key);
  const written = config.filter(({ key, values }) => values.length > 0 && isConfigKey(key));
  const firstBare = flags.findIndex(({ value }) => value === undefined);
  const starts = written.map(({ key }) => firstAt(key)).filter((at) => firstBare === -1 || at < firstBare);
  const ofFiles = flags.slice(0, Math.max(0, ...starts));
  const differs = ({ key, values }: Setting): boolean => {
    const running = flags.filter((flag) => flag.key === key);
    return !values.every((value, i) => running[i] && isSame(key, value, running[i].value));
  };
  const isCut = (key: string): boolean =>
    ofFiles.filter((flag) => flag.key === key).length > valuesOf(config, key).length;
  return unique(
    [...written.filter(differs), ...ofFiles.filter(({ key }) => isConfigKey(key) && isCut(key))].map(({ key }) => key),
  );
}

function configChangesOf(subject: ServerSubject): [key: string, evidence: Evidence][] {
  const { node, object: server, world } = subject;
  if (!node || !server.config) return [];
  const flags = flagsOf(nodeArgsOf(node));
  const environment = annotationOf(node, `${server.distribution}.io/node-env`) ?? "";
  if (environment.includes("_CONFIG_FILE") || flags.some(({ key }) => key === "config" || key === "c")) {
    world.unchecked.add("It was started with a configuration file of another name, which Refloat does not read.");
    return [];
  }
  if (nodeArgsOf(node).length === 0) return [];
  return changedKeysOf(server.config, flags).map((key) => {
    const shown = (values: string[]): string =>
      values.length === 0 ? "not set" : mayHoldSecret(key) ? "set" : values.join(", ");
    const running = flags.filter((flag) => flag.key === key).map(({ value = "true" }) => value);
    const text = `On disk, ${key} is ${shown(valuesOf(server.config, key))}. Running, it is ${shown(running)}.`;
    const origin = server.config?.find((setting) => setting.key === key)?.origins.at(-1);
    const file = server.configFiles?.find(({ path }) => path === origin?.path);
    const source = `Start-up arguments of ${server.metadata.name}`;
    return [key, file ? fileEvidence({ server, file }, text, origin?.line) : { source, text }];
  });
}

function registriesChangeOf({ object: server, world }: ServerSubject): [key: string, evidence: Evidence][] {
  const [file, startedAt] = [server.registries, startedAtOf(server)];
  if (!file?.modifiedAt || !startedAt || file.modifiedAt < startedAt + STAGING || isAfterCluster(world, file))
    return [];
  const [changed, started] = [file.modifiedAt, startedAt].map((time) => new Date(time).toISOString());
  return [
    ["registries.yaml", fileEvidence({ server, file }, `Changed at ${changed}. The server started at ${started}.`)],
  ];
}

export const restartPending: Rule = {
  code: "restart-pending",
  stage: "server",
  severity: "warning",
  title: "The configuration on disk is not the one that is running",
  meaning:
    "A server reads config.yaml and registries.yaml only when it starts. A change has no effect until then, and takes effect at any restart, also an unplanned one.",
  remedy: "Restart the service, on one server at a time, or undo the change.",
  server(server, earlier) {
    // A restart is the last thing to advise then.
    if (earlier.some(({ code }) => code === "config-unparsable")) return undefined;
    const changes = [...configChangesOf(server), ...registriesChangeOf(server)];
    if (changes.length === 0) return undefined;
    const role = server.node && nodeArgsOf(server.node)[0] === "agent" ? "agent" : "server";
    const isRisky = server.settingsFiles().some(({ file }) => file.problems?.some((one) => one.severity === "error"));
    const keys = changes.map(([key]) => key);
    return {
      summary: `${server.ref.name} has not been restarted since ${listOf(keys)} changed`,
      evidence: changes.map(([, evidence]) => evidence),
      steps: [
        ...(isRisky ? [{ text: "First fix the faults in these files: some stop the start." }] : []),
        ...(keys.includes("disable") ? [{ text: "The restart uninstalls whatever has been added to disable." }] : []),
        {
          text: `If the change is meant, restart the service on ${server.ref.name}. Restart one server at a time.`,
          command: sh`systemctl restart ${serviceOf(server.object.distribution ?? server.distribution(), role)}`,
        },
      ],
    };
  },
};
