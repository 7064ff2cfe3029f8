import { parseDuration } from "@/lib/kube/time";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { printFailure, tell } from "./output";
import type { StartServer } from "./serve";

/** Declares the commands. Each loads its code only when it runs, which keeps start-up short. */

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

function duration(text: string): number {
  const milliseconds = parseDuration(/^\d+$/.test(text) ? `${text}s` : text);
  if (milliseconds === undefined) throw new InvalidArgumentError("Write a duration such as 90s or 5m.");
  return milliseconds;
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Write a number from 0 to 65535.");
  return Number(text);
}

function withCluster(command: Command): Command {
  return command
    .option("--kubeconfig <file>", "the kubeconfig (default: KUBECONFIG, ~/.kube/config, then k3s's or RKE2's own)")
    .option("--context <name>", "the kubeconfig's context");
}

function withSource(command: Command): Command {
  return withCluster(command)
    .option("-n, --namespace <name>", "only the subjects in this namespace")
    .addOption(
      new Option(
        "--server-files <where>",
        "also read a server's files and log: local, ssh://[USER@]HOST[:PORT], or a folder that stands for its root (repeatable)",
      )
        .argParser<string[]>(collect)
        .conflicts(["inCluster", "demo", "allContexts"]),
    )
    .addOption(
      new Option("--snapshot <path>", "read a saved cluster: a snapshot, a support bundle or a kubectl dump").conflicts(
        ["kubeconfig", "context"],
      ),
    );
}

function withHelm(command: Command): Command {
  return command
    .option("--helm <path>", "the Helm that rehearses a change (default: the one on PATH)")
    .addOption(new Option("--fetch-charts", "allow downloading a chart from its repository").conflicts("inCluster"));
}

function withWrites(command: Command, forced = "a server's files are not given"): Command {
  return withHelm(withSource(command))
    .option("-y, --yes", "apply the change; without this it is only previewed")
    .option("--dry-run", "only preview, even with --yes")
    .option("--force", `write even though ${forced}; it allows no uninstall`)
    .option("--live-only", "with --server-files, change the object in the cluster and leave its file as it is")
    .option("--override-owner", "write to an object that another tool manages")
    .option("--allow-uninstall <name>", "allow this chart to be uninstalled (repeatable)", collect)
    .option("--safer-policy", "also set the safest failure policy that the cluster has")
    .option("--no-safer-policy", "leave the failure policy as it is, also in an adoption")
    .option("--force-conflicts", "let Helm overwrite fields that others have set, under the safest policy")
    .option("--interrupt", "do not wait for a Helm that is running, but cut it off")
    .option("--no-rehearsal", "do not rehearse the run with Helm")
    .option("--chart <file>", "a .tgz of the chart, to rehearse with")
    .option("--out <file>", "with --snapshot, save the commands to carry back")
    .option("--json", "print the preview and the result as JSON");
}

function withRun(command: Command): Command {
  return withWrites(command, "the rehearsal fails, or a server's files are not given").option(
    "--wait <duration>",
    "how long to follow the chart afterwards; 0 does not (default: 10m)",
    duration,
  );
}

function programOf(root: URL, finish: (exitCode: number) => void, startServer?: StartServer): Command {
  const { version } = JSON.parse(readFileSync(new URL("package.json", root), "utf8")) as { version: string };
  const program = new Command(/^kubectl-/.test(basename(process.argv[1] ?? "")) ? "kubectl refloat" : "refloat")
    .description("Tells you why a k3s or RKE2 addon is stuck, and writes the fix.")
    .version(version)
    .exitOverride()
    .addHelpText(
      "after",
      "\nExit codes: 0 fine; 1 something is stuck, invalid or refused; 2 Refloat could not do or finish its job.",
    );

  withHelm(
    withSource(program.command("serve", { isDefault: true }).description("serve the dashboard and print its address")),
  )
    // A misspelt command lands here.
    .showHelpAfterError("`refloat --help` lists the commands, and `refloat serve --help` the dashboard's flags.")
    .option("--port <number>", "the port; 0 takes any free one (default: 7447)", port)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--allow-host <name>", "another name under which browsers reach it (repeatable)", collect)
    .option("--read-only", "refuse every write")
    .addOption(new Option("--demo", "show the bundled demo snapshot").conflicts(["snapshot", "kubeconfig", "context"]))
    .addOption(
      new Option("--in-cluster", "run in a pod; each user signs in with a Kubernetes token").conflicts([
        "demo",
        "snapshot",
        "kubeconfig",
        "context",
      ]),
    )
    .option(
      "--ca-file <file>",
      "with --in-cluster, the API server's CA",
      "/var/run/secrets/kubernetes.io/serviceaccount/ca.crt",
    )
    .action(async (options) => (await import("./serve")).runServe(options, root, startServer));

  withSource(program.command("check").description("print the verdict on every addon"))
    .option("--json", "print JSON")
    .option("--wait <duration>", "wait until nothing is working or stuck, as in 5m", duration)
    .addOption(new Option("--all-contexts", "check every context of the kubeconfig").conflicts(["context", "snapshot"]))
    .option("--reinstall-risk", "also list the charts that a failed upgrade would uninstall")
    .action(async (options) => {
      // Heavy releases are then decoded side by side.
      (await import("./threads")).startThreads(root);
      finish(await (await import("./check")).runCheck(options));
    });

  withCluster(
    program
      .command("lint")
      .description("check manifests, config.yaml, registries.yaml and kind files; needs no cluster"),
  )
    .argument("<file...>", "files, folders, or - for standard input")
    .option("--json", "print JSON")
    .addOption(new Option("--sarif", "print SARIF, for code scanning").conflicts("json"))
    .addOption(
      new Option(
        "--treat-as <place>",
        "judge files as in a server's manifests folder, or as found in a repository",
      ).choices(["server", "repository"]),
    )
    .action(async (paths: string[], options) => {
      const cluster =
        options.kubeconfig || options.context
          ? await (await import("./lint-cluster")).lintClusterOf(options)
          : undefined;
      finish(await (await import("./lint")).runLint(paths, { ...options, cluster, version }));
    });

  withSource(program.command("snapshot").description("save the cluster's addons, with secrets masked"))
    .argument("<out>", "a new folder, or a file ending in .tar.gz")
    .option("--configz", "also save each kubelet's settings (needs nodes/proxy)")
    .option("--app-logs", "also save the last lines of applications' containers that are not ready")
    .action(async (out: string, options) => finish(await (await import("./snapshot")).runSnapshot(out, options)));

  withSource(
    program.command("logs").description("print the log of a chart's Job, hook or failing pod, with secrets masked"),
  )
    .argument("<chart>", "NAMESPACE/NAME")
    .option("--pod <name>", "another of the chart's pods, or a hook by its name")
    .option("-p, --previous", "the attempt before the last restart")
    .addOption(new Option("-f, --follow", "follow a running attempt to its end").conflicts("json"))
    .option("--json", "print JSON")
    .action(async (chart: string, options) => finish(await (await import("./logs")).runLogs(chart, options)));

  withSource(program.command("values").description("print a chart's values, and the layer that set each"))
    .argument("<chart>", "NAMESPACE/NAME")
    .option("--all", "also the chart's defaults")
    .option("--json", "print JSON, with the defaults")
    .action(async (chart: string, options) => finish(await (await import("./values")).runValues(chart, options)));

  withRun(
    program.command("apply").description("lint, rehearse and preview a HelmChart or HelmChartConfig; --yes applies it"),
  )
    .argument("<file>", "a file, or - for standard input")
    .addOption(new Option("--as-file", "make a new object by a manifest file on every server").conflicts("liveOnly"))
    .option("--keep-on-chart", "write new values to the HelmChart, even if a file on the servers would revert them")
    .action(async (path: string, options) => finish(await (await import("./apply")).runApply(path, options)));

  withRun(program.command("rerun").description("preview running a chart's Job again; --yes does it"))
    .argument("<chart>", "NAMESPACE/NAME")
    .action(async (chart: string, options) => finish(await (await import("./apply")).runRerun(chart, options)));

  withWrites(program.command("fix").description("preview the fix for a subject's first finding; --yes applies it"))
    .argument("<subject>", "[KIND/]NAMESPACE/NAME; a HelmChart by default")
    .option("--fix <id>", "another of the fixes on offer")
    .option("--answer <id=value>", "answer one of the fix's questions; id=@FILE reads a file (repeatable)", collect)
    .option("--wait <duration>", "how long to follow the chart afterwards; 0 does not (default: 10m)", duration)
    .action(async (subject: string, options) => finish(await (await import("./fix")).runFix(subject, options)));

  withWrites(program.command("preflight").description("say what an upgrade of k3s or RKE2 would break, and fix it"))
    .option("--to <version>", "the version, as in v1.35.7+rke2r1 (default: a system-upgrade-controller Plan's)")
    .option("--charts <path>", "its charts: RKE2's images tarball, or a folder of manifests and .tgz archives")
    .addOption(new Option("--markdown", "print Markdown, for a change ticket").conflicts(["json", "fix"]))
    .addOption(
      new Option("--all-contexts", "check every context of the kubeconfig").conflicts([
        "context",
        "snapshot",
        "fix",
        "yes",
      ]),
    )
    .option("--fix <name>", "preview one of the checklist's fixes; --yes applies it")
    .option("--wait <duration>", "how long to follow the chart after a fix; 0 does not (default: 10m)", duration)
    .action(async (options) => finish(await (await import("./preflight")).runPreflight(options)));

  withWrites(
    program.command("adopt").description("preview marking existing objects as a Helm release's; --yes applies it"),
  )
    .argument("[object...]", "NAMESPACE/KIND/NAME, KIND/NAME, or - for a list or rendered manifest on standard input")
    .requiredOption("--release <namespace/name>", "the release that is to own them")
    .option("-f, --file <file>", "read a list or a rendered manifest from a file (repeatable)", collect)
    .option("--detach", "also remove the marks of the Addon that applied them")
    .option("--rerun", "then run the release's HelmChart again")
    .option("--wait <duration>", "follow the release's chart afterwards, for at most this long", duration)
    .option("--undo", "take this release's marks off them again")
    .action(async (objects: string[], options) => finish(await (await import("./adopt")).runAdopt(objects, options)));

  program
    .command("licenses")
    .description("print the licences of the software that Refloat bundles")
    .action(() => {
      process.stdout.write(readFileSync(new URL("dist/THIRD-PARTY-LICENSES", root)));
      finish(0);
    });
  return program;
}

export async function main(argv: string[], root: URL, startServer?: StartServer): Promise<void> {
  let isOutputLost = false;
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error: NodeJS.ErrnoException) => {
      // A reader such as `head` may leave early, and a write to the cluster must not stop half way for that.
      if (error.code === "EPIPE" || isOutputLost) return;
      isOutputLost = true;
      if (stream === process.stdout) tell(`refloat: The output could not be written: ${error.message}`);
    });
  }
  // Kept-alive sockets would hold the process; output is flushed first, and its errors come a turn later.
  const finish = (exitCode: number): void =>
    void process.stdout.write("", () =>
      process.stderr.write("", () => setImmediate(() => process.exit(isOutputLost ? 2 : exitCode))),
    );
  try {
    await programOf(root, finish, startServer).parseAsync(argv);
  } catch (error) {
    if (error instanceof CommanderError) return finish(error.exitCode === 0 ? 0 : 2);
    printFailure(error);
    finish(2);
  }
}
