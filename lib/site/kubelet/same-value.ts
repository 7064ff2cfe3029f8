import { getIn, isMap } from "@/lib/kube/json";
import { parseQuantity } from "@/lib/kube/quantity";
import { parseDuration } from "@/lib/kube/time";
import type { Json } from "@/lib/kube/types";

const DURATION_SETTING = /Frequency|Period|TTL|Timeout|Age$|Interval/;

/** `5m` is five minutes or five thousandths, so the setting's name decides. */
function magnitudeOf(setting: string, value: Json): number | undefined {
  if (!DURATION_SETTING.test(setting)) return parseQuantity(String(value));
  return typeof value === "number" ? value / 1e6 : parseDuration(String(value));
}

/** What configz leaves out. */
function isZero(value: Json): boolean {
  return !value || value === "0s" || (typeof value === "object" && Object.keys(value).length === 0);
}

/** Whether `actual` says all that `wanted` does. A mapping may hold more, since files and defaults merge by key. */
export function satisfies(setting: string, actual: Json | undefined, wanted: Json): boolean {
  if (actual === undefined || actual === null) return isZero(wanted);
  if (Array.isArray(wanted)) {
    return (
      Array.isArray(actual) &&
      actual.length === wanted.length &&
      wanted.every((item, i) => satisfies(setting, actual[i], item))
    );
  }
  if (isMap(wanted)) {
    const holds = ([key, item]: [string, Json]): boolean =>
      // A feature gate that is left out is not known to be off.
      (item !== false || getIn(actual, [key]) !== undefined) && satisfies(setting, getIn(actual, [key]), item);
    return isMap(actual) && Object.entries(wanted).every(holds);
  }
  if (typeof actual === "object") return false;
  if (String(actual) === String(wanted)) return true;
  const [a, b] = [magnitudeOf(setting, actual), magnitudeOf(setting, wanted)];
  return a !== undefined && b !== undefined && Math.abs(a - b) <= Math.abs(b) * 1e-12;
}

export function sameValue(setting: string, a: Json | undefined, b: Json | undefined): boolean {
  return satisfies(setting, a, b ?? null) && satisfies(setting, b, a ?? null);
}
