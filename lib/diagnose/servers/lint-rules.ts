import type { Detection, Evidence, Severity } from "@/lib/diagnose/finding";
import { LINT_CODES } from "@/lib/diagnose/manual";
import type { Rule } from "@/lib/diagnose/rule";
import type { AddonSubject } from "@/lib/diagnose/subjects/addon";
import type { ServerSubject } from "@/lib/diagnose/subjects/server";
import { isObjectName } from "@/lib/kube/refs";
import { disableNamesOf, isPackagedName } from "@/lib/kube/packaged";
import type { FileProblem, ServerFile } from "@/lib/kube/server";
import { countOf, listOf, sh } from "@/lib/kube/text";
import { unique } from "@/lib/kube/collections";
import type { Code } from "@/lib/manifest/code";
import { baseNameOf, fileNameRemark, freeNameOf, validNameOf } from "@/lib/manifest/file-name";
import { addonNameOf } from "@/lib/site/server/scan";
import { type Copy, describeCopy, disablingNameOf, fileEvidence, isApplied } from "./copies";
import { scanFaultsOf, serverLogEvidence } from "./log";
import { isImpostor, isShipped } from "./packaged";

/** What `lint` says of a file, as findings: of the file's Addon, or else of its Server. */

type Holder = AddonSubject | ServerSubject;

const MAX_QUOTED = 8;

function lintRule(code: Code, severity: Severity, checks: Pick<Rule, "addon" | "server">): Rule {
  const doc = LINT_CODES.find((one) => one.code === code);
  if (!doc) throw new Error(`${code} is not one of lint's codes.`);
  return { ...doc, stage: "file", severity, ...checks };
}

/** Where a file does not parse, lint may name a likelier cause under another code, such as a placeholder. */
export function parseProblemOf({ file }: Copy, code: Code): FileProblem | undefined {
  const errors = file.problems?.filter(({ severity }) => severity === "error") ?? [];
  return errors.find((problem) => problem.code === code) ?? errors[0];
}

export function problemEvidence(copy: Copy, { message, line }: FileProblem): Evidence {
  return fileEvidence(copy, message, line);
}

/** A file that lint faults may well have been applied, so in a verdict none of these is an error. */
function problemRule(code: Code): Rule {
  const detect = (copies: Copy[]): Detection | undefined => {
    const found = copies.flatMap((copy) =>
      (copy.file.problems ?? [])
        .filter((problem) => problem.code === code && problem.severity !== "info")
        .map((problem) => ({ copy, problem })),
    );
    const [first, ...others] = found;
    if (!first) return undefined;
    const shown = found.slice(0, MAX_QUOTED);
    const more = others.length > 0 ? ` (and ${others.length} more)` : "";
    return {
      summary: `${describeCopy(first.copy)}, line ${first.problem.line}: ${first.problem.message.replace(/\.$/, "")}${more}`,
      evidence: shown.map(({ copy, problem }) => problemEvidence(copy, problem)),
      steps: unique(
        shown.flatMap(({ copy, problem: { line, suggestion } }) =>
          suggestion ? `${baseNameOf(copy.file.path)}, line ${line}: ${suggestion}` : [],
        ),
      ).map((text) => ({ text })),
    };
  };
  const applied = (subject: Holder): Copy[] => subject.copies().filter((copy) => isApplied(subject.world.view, copy));
  return lintRule(code, "warning", {
    addon: (addon) => detect(applied(addon)),
    server: (server) => detect([...server.settingsFiles(), ...applied(server)]),
  });
}

function holdsChart({ objects = [] }: ServerFile): boolean {
  return objects.some(({ kind }) => kind === "HelmChart");
}

export function renameCommand({ file }: Copy, name: string): string {
  return sh`mv -n ${file.path} ${file.path.replace(/[^/]*$/, () => name)}`;
}

/** `Traefik.yaml` must not become a file that the server overwrites or deletes. */
function betterNameOf({ server, file }: Copy): string {
  const name = validNameOf(baseNameOf(file.path));
  const isClaimed = disableNamesOf(server.distribution).includes(addonNameOf(name)) || addonNameOf(name) === "coredns";
  return isClaimed ? `${freeNameOf(addonNameOf(name), holdsChart(file))}.yaml` : name;
}

const fileNameInvalid = lintRule("file-name-invalid", "error", {
  server(server) {
    const { world, object, ref } = server;
    const copies = server
      .copies()
      .filter((copy) => !isObjectName(addonNameOf(copy.file.path)) && isApplied(world.view, copy));
    if (copies.length === 0) return undefined;
    const shown = copies.slice(0, MAX_QUOTED);
    const logged = scanFaultsOf(world, object).filter(({ path }) => shown.some(({ file }) => file.path === path));
    const names = listOf(copies.map(({ file }) => baseNameOf(file.path)));
    return {
      summary: `${names} on ${ref.name} ${copies.length === 1 ? "is" : "are"} never applied: no Addon can have such a name`,
      evidence: [
        ...shown.map((copy) => fileEvidence(copy, "An Addon's name has only lower-case letters, digits and hyphens.")),
        ...logged.map((one) => serverLogEvidence(one, `${one.path}: ${one.error}`)),
      ],
      steps: [
        {
          text: `Rename ${copies.length === 1 ? "it" : `the ${countOf(copies.length, "file")}`} on ${ref.name}. The server then applies ${copies.length === 1 ? "it" : "them"} within 15 seconds.`,
          command: copies.map((copy) => renameCommand(copy, betterNameOf(copy))).join("\n"),
        },
      ],
    };
  },
});

function reservationOf({ world }: Holder, copy: Copy): string | undefined {
  const { server, file } = copy;
  const name = addonNameOf(file.path);
  if (isImpostor(copy)) return "The server writes a file of its own over this one at its next start.";
  if (isShipped(server, file)) return undefined;
  const disabling = disablingNameOf(world.view, copy);
  if (disabling) return `The server disables ${disabling}, so it deletes this file and its objects.`;
  if (isPackagedName(name, server.distribution))
    return `It shares the Addon ${name} with a packaged file, and each removes the other's objects.`;
  const isPrefixed = server.distribution === "rke2" && holdsChart(file) && name.startsWith("rke2-");
  return isPrefixed ? fileNameRemark(file.path, true)?.message : undefined;
}

function detectReserved(subject: Holder): Detection | undefined {
  const found = subject.copies().flatMap((copy) => {
    const reason = reservationOf(subject, copy);
    return reason ? { copy, reason } : [];
  });
  const [first] = found;
  if (!first) return undefined;
  const free = `${freeNameOf(addonNameOf(first.copy.file.path), holdsChart(first.copy.file))}.yaml`;
  return {
    summary: `${describeCopy(first.copy)} has a name that the server claims`,
    evidence: found.slice(0, MAX_QUOTED).map(({ copy, reason }) => fileEvidence(copy, reason)),
    steps: [
      {
        text: `To keep it, move it to the top of the manifests folder as ${free}, before the server's next start.`,
        command: sh`mv -n ${first.copy.file.path} ${`${first.copy.server.manifestsDir}/${free}`}`,
      },
    ],
  };
}

export const LINT_RULES: readonly Rule[] = [
  fileNameInvalid,
  lintRule("file-name-reserved", "warning", { addon: detectReserved, server: detectReserved }),
  ...(
    [
      "placeholder-left",
      "field-unknown",
      "field-invalid",
      "field-repeated",
      "disable-unmatched",
      "list-replaced",
    ] as const
  ).map(problemRule),
];
