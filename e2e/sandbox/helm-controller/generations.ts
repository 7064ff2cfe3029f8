import type { Generation } from "../types";

export const CHART_LABEL = "helmcharts.helm.cattle.io/chart";
export const CONFIG_HASH = "helmcharts.helm.cattle.io/configHash";

interface Traits {
  jobImage: string;
  finalizer: string;
  /** The wrangler set ids of what it makes for an install, and for a deletion. */
  setId: Record<"install" | "delete", string>;
}

export const GENERATIONS: Record<Generation, Traits> = {
  new: {
    jobImage: "rancher/klipper-helm:v0.13.3-build20260727",
    finalizer: "wrangler.cattle.io/on-helm-chart-remove",
    setId: { install: "helm-controller-chart-registration", delete: "helm-chart-registration" },
  },
  old: {
    jobImage: "rancher/klipper-helm:v0.7.3-build20220613",
    finalizer: "wrangler.cattle.io/helm-controller",
    setId: { install: "helm-controller", delete: "helm-controller" },
  },
};
