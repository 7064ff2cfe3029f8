import { cpus, totalmem } from "node:os";
import type { RehearsalFigures } from "./rehearsal";

/** Each figure's label and unit, in the order of the table. */
const FIGURES = {
  lists: ["Plain parallel lists", "ms"],
  kubectl: ["`kubectl get -A -o json`", "ms"],
  helm: ["`helm list -A`", "ms"],
  check: ["`refloat check`", "ms"],
  requests: ["… its API requests", ""],
  logsCheck: ["… every stuck chart needing its log", "ms"],
  logsAtOnce: ["… most logs read at once", ""],
  valuesCheck: ["… every chart with user values", "ms"],
  valuesAtOnce: ["… most releases read at once", ""],
  uncrowdedCheck: ["… just before 10,000 unrelated pods and Secrets come", "ms"],
  crowdedCheck: ["… with them", "ms"],
  crowdedRequests: ["… its API requests then", ""],
  subjects: ["`GET /api/subjects`, warm", "ms"],
  rowBytes: ["… size of a row", "bytes"],
  oneTab: ["… with 1 tab open", "ms"],
  manyTabs: ["… with 20 tabs open", "ms"],
  tabRequests: ["… API requests that the 19 add", ""],
  usable: ["Overview usable", "ms"],
  scriptKilobytes: ["Overview's JavaScript, gzipped", "KB"],
  longestTask: ["Longest task over 50 ms, filtering and scrolling", "ms"],
  toScreen: ["Change to screen under churn, 95th percentile", "ms"],
  bystanders: ["Untouched subjects judged again under churn", ""],
  memory: ["Server memory, warm", "MB"],
  earlyMemory: ["… after 20 s of churn", "MB"],
  lateMemory: ["… after 40 s of churn", "MB"],
  valuesMemory: ["… warm, every chart with user values", "MB"],
} as const;

export type Figures = Partial<Record<keyof typeof FIGURES, number>>;
export type Fleet = Record<"contexts" | "charts" | "fleetCheck" | "fleetPage" | "fleetMemory", number>;
type Target = [label: string, measured: number, atMost: number];

/** The targets are set for this many charts. */
export const REFERENCE = 1000;

const format = (value: number): string =>
  value.toLocaleString("en", value < 10 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 });

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function targetsOf(results: Map<number, Figures>): Target[] {
  const at = (key: keyof Figures, size = REFERENCE): number => results.get(size)?.[key] ?? NaN;
  const growth = (size: number): Target[] =>
    (["check", "memory"] as const).map((key) => [
      `${format(size * 10)} charts against ${format(size)}: ${key === "check" ? "time of `check`" : "memory"}`,
      at(key, size * 10) / at(key, size),
      12,
    ]);
  const againstPeers = (label: string, key: keyof Figures): Target[] => [
    [`${label} ÷ kubectl`, at(key) / at("kubectl"), 0.3],
    [`${label} ÷ Helm`, at(key) / at("helm"), 0.7],
    [`${label} ÷ plain lists`, at(key) / at("lists"), 2],
  ];
  const targets: Target[] = [
    ...againstPeers("`check`", "check"),
    ...againstPeers("`check` with logs", "logsCheck"),
    ...againstPeers("`check` with values", "valuesCheck"),
    ["`GET /api/subjects` ÷ kubectl", at("subjects") / at("kubectl"), 0.02],
    ["Bytes a row", at("rowBytes"), 499],
    ["Overview usable ÷ kubectl", at("usable") / at("kubectl"), 0.1],
    ["Longest task, ms", at("longestTask"), 50],
    ["Change to screen, ms", at("toScreen"), 250],
    ["Untouched subjects judged again", at("bystanders"), 0],
    ["Server memory at its highest, MB", Math.max(at("memory"), at("earlyMemory"), at("lateMemory")), 300],
    ["Server memory with values, MB", at("valuesMemory"), 300],
    ["Memory after 40 s of churn ÷ after 20 s", at("lateMemory") / at("earlyMemory"), 1.1],
    ...[...results.keys()].flatMap(growth),
    ["20 tabs: added requests", at("tabRequests"), 0],
    ["20 tabs: time ÷ one tab's", at("manyTabs") / at("oneTab"), 1.2],
    ["Unrelated objects: added requests", at("crowdedRequests") - at("requests"), 0],
    ["Unrelated objects: time ÷ without", at("crowdedCheck") / at("uncrowdedCheck"), 1.2],
    ["Overview's JavaScript, KB", at("scriptKilobytes"), 200],
  ];
  return targets.filter(([, measured]) => !Number.isNaN(measured));
}

export function rehearsalReport(results: RehearsalFigures[]): string {
  const row = (label: string, figure: (one: RehearsalFigures) => number, atMost?: number): string[] => {
    const verdict = results.every((one) => figure(one) <= (atMost ?? 0)) ? "met" : "**missed**";
    return [label, ...results.map((one) => format(figure(one))), ...(atMost ? [String(atMost), verdict] : ["", ""])];
  };
  return table(
    ["A chart of 100 objects", ...results.map(({ helm }) => `Helm ${helm}`), "At most", "Target"],
    [
      row("`helm upgrade --dry-run=server`, ms", (one) => one.helmDryRun),
      row("Preview with rehearsal, no object changes, ms", (one) => one.unchanged),
      row("Preview with rehearsal, 20 objects change, ms", (one) => one.changed),
      row("… ÷ Helm's dry run", (one) => one.changed / one.helmDryRun, 2),
      row("Longest stall of the server, ms", (one) => one.stall, 100),
    ],
  );
}

export function report(results: Map<number, Figures>, fleet: Fleet, loadAtStart: number): string {
  const figures = Object.entries(FIGURES).map(([key, [label, unit]]) => [
    label,
    ...[...results.values()].map((one) => {
      const value = one[key as keyof Figures];
      return value === undefined ? "" : `${format(value)} ${unit}`.trim();
    }),
  ]);
  const targets = targetsOf(results).map(([label, measured, atMost]) => [
    label,
    format(measured),
    String(atMost),
    measured <= atMost ? "met" : "**missed**",
  ]);
  return [
    `${cpus().length} cores of ${cpus()[0]?.model}, ${format(totalmem() / 2 ** 30)} GB, Node ${process.version}; load average ${loadAtStart.toFixed(1)} at the start.`,
    table(["Charts", ...[...results.keys()].map(format)], figures),
    table([`At ${format(REFERENCE)} charts`, "Measured", "At most", "Target"], targets),
    table(
      [`${fleet.contexts} contexts of ${fleet.charts} charts`, "Measured"],
      [
        ["`refloat check --all-contexts`", `${format(fleet.fleetCheck)} ms`],
        ["`GET /api/fleet` complete, from cold", `${format(fleet.fleetPage)} ms`],
        ["Server memory", `${format(fleet.fleetMemory)} MB`],
      ],
    ),
  ].join("\n\n");
}
