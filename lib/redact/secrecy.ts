import { isMap } from "@/lib/kube/json";
import type { JsonMap } from "@/lib/kube/types";
import { isPlainlyHarmless, isSecretKey, isSecretValue, maySaySecret, readsAsName } from "./keys";

/** Judges an entry of a map by its key, its neighbours and what holds it. It serves parsed YAML and YAML in text alike. */

/** `likely`: all but what is plainly harmless. `certain`: all, as in a Secret. */
export type Secrecy = "none" | "likely" | "certain";

export interface Holder {
  key: string;
  secrecy: Secrecy;
}

export const TOP: Holder = { key: "", secrecy: "none" };

/** Kubernetes' own fields, as under a chart's `passwordUpdateJob`. */
const POD_FIELD =
  /^(image|resources|tolerations|affinity|\w*[sS]ecurityContext|\w+Probe|\w*([lL]abels|[aA]nnotations)|existingSecret|\w+Ref)$/;

/** Tolerations, selectors and references have a `key` that is only a name. But an API's key can stand beside a path too. */
function isNameOfKey(key: string, map: JsonMap, holder: Holder): boolean {
  const hasAny = (...siblings: string[]): boolean => siblings.some((sibling) => sibling in map);
  if (key === "secretKey") return hasAny("remoteRef");
  if (key !== "key") return false;
  const isReference = /(Key|Map|remote)Ref$|^(extract|items|tolerations|taints)$/.test(holder.key);
  const isBesideName = hasAny("name", "path", "secretName") && readsAsName(String(map.key));
  const isQualified = /^[a-z][a-z\d.-]*\.[a-z]+\/\w/.test(String(map.key));
  return isReference || isQualified || isBesideName || hasAny("operator", "effect", "value", "values");
}

/** False if the entry is no secret, whatever it and its neighbours hold. */
export function mayBeSecret(key: string, holder: Holder): boolean {
  return holder.secrecy !== "none" || key === "value" || key === "data" || key === "stringData" || maySaySecret(key);
}

export function secrecyOf(key: string, map: JsonMap, holder: Holder): Secrecy {
  if (!mayBeSecret(key, holder)) return "none";
  const value = map[key];
  if (holder.secrecy === "certain") return "certain";
  const label = key === "value" ? [map.name, map.key].find((name) => typeof name === "string") : undefined;
  if (label !== undefined && label !== "value") return secrecyOf(label, { [label]: value ?? null }, { ...holder, key });

  const isData = key === "stringData" || (key === "data" && (map.kind === "Secret" || holder.secrecy === "likely"));
  if (isData && (isMap(value) || typeof value === "string")) return "certain";
  if (typeof value === "object") return POD_FIELD.test(key) ? "none" : isSecretKey(key) ? "likely" : holder.secrecy;
  if (isNameOfKey(key, map, holder)) return "none";
  const text = String(value);
  return isSecretValue(key, text) || (holder.secrecy === "likely" && !isPlainlyHarmless(key, text, holder.key))
    ? "likely"
    : "none";
}
