import type { Finding } from "@/lib/diagnose/finding";
import type { Outcome, Rule } from "@/lib/diagnose/rule";
import type { World } from "@/lib/diagnose/world";
import { INDEX } from "@/lib/kube/state";
import type { HelmChart, HelmChartConfig, Workload } from "@/lib/kube/types";
import { Subject } from "./subject";

export class ConfigSubject extends Subject<"HelmChartConfig"> {
  readonly index = INDEX.chart(this.ref);
  readonly chart?: HelmChart;

  constructor(config: HelmChartConfig, world: World) {
    super("HelmChartConfig", config, world);
    this.chart = world.view.get("HelmChart", this.ref);
  }

  check(rule: Rule, earlier: readonly Finding[]): Outcome {
    return rule.config?.(this, earlier);
  }

  charts(): HelmChart[] {
    return this.chart ? [this.chart] : [];
  }

  workloads(): Workload[] {
    return [];
  }

  protected findWait(): "hidden" | undefined {
    return this.chart || this.world.canSee("HelmChart", this.ref.namespace) ? undefined : "hidden";
  }
}
