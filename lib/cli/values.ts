import type { Target } from "@/lib/inspect/open";
import { listOf } from "@/lib/kube/text";
import { chartValuesOf, type ValueRow } from "@/lib/server/views/values";
import { connect } from "./connect";
import { paint, print, printJson, tell } from "./output";
import { parseSubject, requireChart } from "./subject";

export interface ValuesOptions extends Target {
  all?: boolean;
  json?: boolean;
}

function formatRow({ key, value = "removed by null", layer, isDefault, shadowed, ignored }: ValueRow): string[] {
  return [
    `${paint(isDefault ? "dim" : "bold", `${key}: ${value}`)}  ${paint("dim", `(${layer})`)}`,
    ...shadowed.map((lower) => paint("dim", `  shadows ${lower.value} from ${lower.layer}`)),
    ...(ignored
      ? [paint("yellow", `  The chart ignores this.${ignored.meant ? ` Did you mean ${ignored.meant}?` : ""}`)]
      : []),
  ];
}

export async function runValues(text: string, options: ValuesOptions): Promise<number> {
  const ref = parseSubject(text, options.namespace);
  const inspector = await connect({ ...options, serverFiles: undefined }, false);
  const view = await chartValuesOf(inspector, await requireChart(inspector, ref));
  const { rows, origin, unread } = view;
  const shown = rows.filter(({ isDefault }) => options.all || !isDefault);
  if (options.json) printJson(view);
  else {
    print(...(shown.length > 0 ? shown.flatMap(formatRow) : ["No values are set."]));
    if (!origin) tell("The chart's defaults are not known until it has a release.");
    else if (shown.length < rows.length) tell(`--all adds ${rows.length - shown.length} defaults of ${origin}.`);
  }
  if (unread.length > 0) tell(`The values in the Secret ${listOf(unread)} could not be read, and may override these.`);
  return 0;
}
