import { isPackagedName } from "@/lib/kube/packaged";
import { isObjectName } from "@/lib/kube/refs";
import type { Problem, Unplaced } from "./problem";

/** Not shipped as a file of this name, but `disable` takes the name and then deletes any such file. */
const DISABLED_NAMES = ["servicelb", "metrics-server"];

export function baseNameOf(path: string): string {
  return path.split(/[/\\]/).at(-1) ?? "";
}

/** Whether a server reads a file of this name from its manifests folder. */
export function isScannedName(baseName: string): boolean {
  return !baseName.startsWith(".") && /\.(ya?ml|json)$/i.test(baseName);
}

/** The nearest file name that an Addon can be named after. */
export function validNameOf(baseName: string): string {
  const [addon = ""] = baseName.toLowerCase().split(".");
  const words = addon.split(/[^a-z0-9]+/).filter(Boolean);
  return (words.join("-") || "addon") + baseName.slice(baseName.lastIndexOf("."));
}

/** An Addon's name to take in place of one that the server claims. */
export function freeNameOf(addon: string, holdsChart: boolean): string {
  return holdsChart ? `custom-${addon.replace(/^rke2-/, "")}` : `${addon}-config`;
}

/** What a server would make of a manifest file's name. */
export function fileNameRemark(path: string, holdsChart: boolean): Problem<Unplaced> | undefined {
  const baseName = baseNameOf(path);
  const [addon = ""] = baseName.split(".");
  if (!isScannedName(baseName)) {
    return {
      severity: "info",
      code: "file-name-invalid",
      message: "A server does not read a file of this name from its manifests folder.",
      suggestion: "End the name in .yaml, .yml or .json, and do not start it with a dot.",
    };
  }
  if (!isObjectName(addon)) {
    return {
      code: "file-name-invalid",
      message: "No Addon can have this file's name, so the server skips the file and reports nothing.",
      suggestion: `Use lower-case letters, digits and dashes: ${validNameOf(baseName)}`,
    };
  }
  const reason = reservationOf(addon, holdsChart);
  if (!reason) return undefined;
  const free = freeNameOf(addon, holdsChart);
  return { severity: "warning", code: "file-name-reserved", message: reason, suggestion: `Rename it to ${free}.yaml.` };
}

function reservationOf(addon: string, holdsChart: boolean): string | undefined {
  if (isPackagedName(addon)) return `${addon} is a packaged name. The server may overwrite or delete this file.`;
  if (DISABLED_NAMES.includes(addon)) return `A server that disables ${addon} deletes this file and its objects.`;
  if (holdsChart && addon.startsWith("rke2-")) {
    return "RKE2 keeps the rke2- prefix for its own charts. It may overwrite or delete this file.";
  }
  return undefined;
}
