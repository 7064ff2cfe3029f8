import type { Code } from "@/lib/manifest/code";
import type { Detection, Finding, Severity } from "./finding";
import type { AddonSubject } from "./subjects/addon";
import type { ChartSubject } from "./subjects/chart";
import type { ConfigSubject } from "./subjects/config";
import type { ServerSubject } from "./subjects/server";

export const STAGES = {
  server: "The server",
  file: "The file",
  declaration: "The declaration",
  pod: "The install pod",
  fetch: "Fetching the chart",
  apply: "Rendering and applying",
  release: "The release",
} as const;
export type Stage = keyof typeof STAGES;

/** The text of docs/causes.md and of the Causes page. */
export interface RuleDoc {
  code: string;
  stage: Stage;
  severity: Severity;
  title: string;
  /** Why this happens, for someone who has never met helm-controller. */
  meaning: string;
  remedy: string;
}

/** `Code` is written from the rules, so a rule declares its code as plain text. A test holds the two together. */
export function codeOf({ code }: Pick<RuleDoc, "code">): Code {
  return code as Code;
}

export type Outcome = Detection | undefined | false;
type Check<Subject> = (subject: Subject, earlier: readonly Finding[]) => Outcome;

/** A pure check for one cause, on the kinds of subject that it has a function for. */
export interface Rule extends RuleDoc {
  /** Of the errors only the first is reported, as the root cause, unless a later one says that it follows. */
  followsCause?: boolean;
  /** Another job image can cause it, so it stops a bulk edit even on a chart that was stuck before. */
  concernsJobImage?: boolean;
  addon?: Check<AddonSubject>;
  chart?: Check<ChartSubject>;
  config?: Check<ConfigSubject>;
  server?: Check<ServerSubject>;
}
