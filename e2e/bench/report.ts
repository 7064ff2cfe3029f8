import { format, type Row, table, targetTable } from "./table";

/** Each figure's label and unit, in the order of the table. */
const FIGURES = {
  lists: ["Plain parallel lists", "ms"],
  kubectl: ["`kubectl get -A -o json`", "ms"],
  helm: ["`helm list -A`", "ms"],
  check: ["`refloat check`", "ms"],
  requests: ["… its API requests", ""],
  logsCheck: ["… every stuck chart needing its log", "ms"],
  logsAtOnce: ["… most logs read at once", ""],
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
} as const;

export type Figures = Partial<Record<keyof typeof FIGURES, number>>;

/** The targets are set for this many charts. */
export const REFERENCE = 1000;

function targetsOf(results: Map<number, Figures>): Row[] {
  const at = (key: keyof Figures, size = REFERENCE): number => results.get(size)?.[key] ?? NaN;
  const growth = (size: number): Row[] =>
    (["check", "memory"] as const).map((key) => [
      `${format(size * 10)} charts against ${format(size)}: ${key === "check" ? "time of `check`" : "memory"}`,
      at(key, size * 10) / at(key, size),
      12,
    ]);
  const againstPeers = (label: string, key: keyof Figures): Row[] => [
    [`${label} ÷ kubectl`, at(key) / at("kubectl"), 0.3],
    [`${label} ÷ Helm`, at(key) / at("helm"), 0.7],
    [`${label} ÷ plain lists`, at(key) / at("lists"), 2],
  ];
  return [
    ...againstPeers("`check`", "check"),
    ...againstPeers("`check` with logs", "logsCheck"),
    ["`GET /api/subjects` ÷ kubectl", at("subjects") / at("kubectl"), 0.02],
    ["Bytes a row", at("rowBytes"), 499],
    ["Overview usable ÷ kubectl", at("usable") / at("kubectl"), 0.1],
    ["Longest task, ms", at("longestTask"), 50],
    ["Change to screen, ms", at("toScreen"), 250],
    ["Untouched subjects judged again", at("bystanders"), 0],
    ["Server memory, MB", at("memory"), 300],
    ["… at its highest under churn, MB", Math.max(at("earlyMemory"), at("lateMemory")), 300],
    ["Memory after 40 s of churn ÷ after 20 s", at("lateMemory") / at("earlyMemory"), 1.1],
    ...[...results.keys()].flatMap(growth),
    ["20 tabs: added requests", at("tabRequests"), 0],
    ["20 tabs: time ÷ one tab's", at("manyTabs") / at("oneTab"), 1.2],
    ["Unrelated objects: added requests", at("crowdedRequests") - at("requests"), 0],
    ["Unrelated objects: time ÷ without", at("crowdedCheck") / at("uncrowdedCheck"), 1.2],
    ["Overview's JavaScript, KB", at("scriptKilobytes"), 200],
  ];
}

export function report(results: Map<number, Figures>): string {
  const figures = Object.entries(FIGURES).flatMap(([key, [label, unit]]) => {
    const values = [...results.values()].map((one) => one[key as keyof Figures]);
    const cells = values.map((value) => (value === undefined ? "" : `${format(value)} ${unit}`.trim()));
    return cells.some(Boolean) ? [[label, ...cells]] : [];
  });
  return [
    table(["Light charts", ...[...results.keys()].map(format)], figures),
    targetTable(`At ${format(REFERENCE)} light charts`, targetsOf(results)),
  ].join("\n\n");
}
