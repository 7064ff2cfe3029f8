import { isPresent } from "@/lib/kube/collections";
import { isMap } from "@/lib/kube/json";
import { ADDON_NAMESPACE } from "@/lib/kube/marks";
import type { NamespacedName } from "@/lib/kube/refs";
import type { HelmChart } from "@/lib/kube/types";
import { parseYaml } from "@/lib/yaml/parse";
import { asHelmEntry, entriesOf, type HelmEntry, textAt } from "./objects";

export interface Declaration {
  entry: HelmEntry;
  name: NamespacedName;
  /** Only the fields that have the right type: lint reports the others. */
  object: HelmChart;
}

const TEXT_FIELDS = ["repo", "chart", "version", "chartContent", "valuesContent", "targetNamespace", "driver"];

function declarationOf(entry: HelmEntry): Declaration {
  const { value, kind } = entry;
  const name = {
    name: textAt(value, "metadata", "name"),
    namespace: textAt(value, "metadata", "namespace") || ADDON_NAMESPACE,
  };
  const isSound = ([field, given]: [string, unknown]): boolean =>
    TEXT_FIELDS.includes(field)
      ? typeof given === "string"
      : field === "valuesSecrets"
        ? Array.isArray(given) && given.every((one) => isMap(one) && Array.isArray(one.keys))
        : (field === "values" || field === "set") && isMap(given);
  const spec = Object.fromEntries(Object.entries(isMap(value.spec) ? value.spec : {}).filter(isSound));
  return { entry, name, object: { apiVersion: textAt(value, "apiVersion"), kind, metadata: name, spec } };
}

/** The HelmCharts and HelmChartConfigs of a text that may have faults. `text` is what their positions refer to. */
export function declarationsIn(source: string): { text: string; declarations: Declaration[] } {
  const { text, documents } = parseYaml(source.includes("HelmChart") ? source : "");
  return { text, declarations: entriesOf(documents).map(asHelmEntry).filter(isPresent).map(declarationOf) };
}
