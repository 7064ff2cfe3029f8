import type { Finding } from "@/lib/diagnose/finding";
import type { Outcome, Rule } from "@/lib/diagnose/rule";
import { releaseWant } from "@/lib/diagnose/wants";
import type { World } from "@/lib/diagnose/world";
import { type Capabilities, capabilitiesOf, failurePolicyOf, nextRun, type Run } from "@/lib/helm/controller";
import { type Layer, layersOf } from "@/lib/helm/layers";
import type { ReleaseFacts } from "@/lib/helm/release-facts";
import { isMadeFor } from "@/lib/helm/rendered";
import { type Revision, recordKindOf, revisionsOf } from "@/lib/helm/revisions";
import { releaseNameOf, type SourceType, sourceTypeOf } from "@/lib/helm/source";
import { groupBy, once, unique } from "@/lib/kube/collections";
import { crdNameOf, specSchemaOf, WORKLOAD_KINDS } from "@/lib/kube/kinds";
import { inferenceOf, isUnmanaged } from "@/lib/kube/marks";
import { isTrue } from "@/lib/kube/nodes";
import type { NamespacedName } from "@/lib/kube/refs";
import { INDEX } from "@/lib/kube/state";
import { createdAt, MINUTE } from "@/lib/kube/time";
import type {
  HelmChart,
  HelmChartConfig,
  HelmChartSpec,
  Job,
  KubeObject,
  Pod,
  Role,
  Schema,
  Workload,
} from "@/lib/kube/types";
import { chartWaitOf } from "./chart-wait";
import { failureOf, type HelmFailure, fixedAtOf, type RunLog, runLogOf } from "./helm-failure";
import { type Members, membersOf } from "./members";
import { differsFromSpec, imageOfJob, jobOf, podOfJob, podsOf } from "./run";
import { Subject } from "./subject";
import type { Wait } from "./wait";

const LOOP = { revisions: 5, within: 10 * MINUTE, newestWithin: 3 * MINUTE };

export class ChartSubject extends Subject<"HelmChart"> {
  readonly spec: HelmChartSpec;
  readonly config?: HelmChartConfig;
  readonly sourceType: SourceType;
  readonly release: NamespacedName;
  readonly index: string;
  /** As it is written, to show. What it leads to is in `nextRun`. */
  readonly policy: string;
  readonly isDeleting: boolean;
  /** The controller passes over it. */
  readonly isIgnored: boolean;
  /** When the chart or its config was last edited; 0 if that is not known. */
  readonly editedAt: number;
  /** The Job for the current spec, and its pod. */
  readonly job?: Job;
  readonly pod?: Pod;
  readonly isJobComplete: boolean;
  /** Newest first. */
  readonly revisions: Revision[];
  readonly newest?: Revision;

  constructor(chart: HelmChart, world: World) {
    super("HelmChart", chart, world);
    const { view } = world;
    this.spec = chart.spec ?? {};
    this.config = view.get("HelmChartConfig", this.ref);
    this.sourceType = sourceTypeOf(chart);
    this.release = releaseNameOf(chart);
    this.index = INDEX.release(this.release);
    this.policy = failurePolicyOf(chart, this.config);
    this.isDeleting = Boolean(chart.metadata.deletionTimestamp);
    this.isIgnored = isUnmanaged(chart) || this.sourceType === "none";
    this.editedAt = Math.max(chart.facts?.specChangedAt ?? 0, this.config?.facts?.specChangedAt ?? 0);
    this.revisions = revisionsOf(view, chart);
    this.newest = this.revisions[0];

    const job = this.isIgnored ? undefined : jobOf(view, chart);
    // A webhook may have rewritten the Job, so a difference counts only if the spec is the newer of the two.
    // kubectl leaves the times of edits out of a dump; there, all counts but the image, which webhooks like to change.
    const mayBeNewer = job && (this.editedAt === 0 || this.editedAt >= createdAt(job));
    const isOutdated =
      mayBeNewer && !this.isDeleting && differsFromSpec(job, chart, { comparesImage: this.editedAt > 0 });
    this.job = isOutdated ? undefined : job;
    this.pod = this.job && podOfJob(podsOf(view, chart), this.job);
    this.isJobComplete = Boolean(this.job && isTrue(this.job, "Complete"));
    const inference = inferenceOf(chart);
    if (inference) world.unchecked.add(inference);
  }

  /** Whether the spec still matters: an ignored or departing chart installs nothing. */
  get isToInstall(): boolean {
    return !isUnmanaged(this.object) && !this.isDeleting;
  }

  /** Helm has accepted the current spec, whatever a check of ours would say about it. */
  get isInstalled(): boolean {
    return this.isJobComplete && this.newest?.status === "deployed" && !this.waitingOn("job");
  }

  /** Why its release's records cannot be seen, if they cannot. */
  get recordsGap(): string | undefined {
    return this.world.view.gapOf(recordKindOf(this.object), this.release.namespace);
  }

  /** What this cluster's controller can do with this chart's job image. */
  readonly controller = once((): Capabilities =>
    capabilitiesOf(this.specSchema(), this.spec.jobImage || imageOfJob(this.job)),
  );
  readonly nextRun = once((): Run => nextRun(this.newest?.status, this.policy, this.controller()));

  readonly layers = once((): Layer[] => layersOf(this.object, this.config));
  readonly log = once((): RunLog | undefined => runLogOf(this));
  readonly fixedAt = once((): number | undefined => fixedAtOf(this));
  readonly failure = once((): HelmFailure | undefined => failureOf(this));
  readonly releaseFacts = once(
    (): ReleaseFacts | undefined => this.newest && this.world.fetch(releaseWant(this.newest)),
  );

  readonly members = once((): Members => membersOf(this));

  /** The release's own, and those that an operator made for its objects, as Calico's and NVIDIA's do. */
  readonly workloads = once((): Workload[] => {
    const { world, newest, release } = this;
    const find = (index: string): Workload[] => WORKLOAD_KINDS.flatMap((kind) => world.view.find(kind, index));
    const facts = newest && world.peek(releaseWant(newest));
    const owners = groupBy(facts?.status === "ready" ? facts.value.objects : [], INDEX.operated);
    const operated = [...owners].flatMap(([index, those]) =>
      find(index).filter((workload) => those.some((owner) => isMadeFor(workload, owner, release.namespace))),
    );
    return unique([...find(this.index), ...operated]);
  });

  /** From its archive or workloads where those can be read, and else from its name. */
  readonly roles = once((): Role[] => {
    const running = this.workloads().flatMap((workload) => workload.facts?.roles ?? []);
    const isGuess = !this.object.facts?.archive?.contents && this.workloads().length > 0;
    return unique([...running, ...(isGuess ? [] : (this.object.facts?.roles ?? []))]);
  });

  /** The revisions of a loop that is going on. Those from before the last edit could be a person's. */
  readonly loop = once((): Revision[] | undefined => {
    const { newest } = this;
    if (!newest || this.isIgnored || this.isDeleting) return undefined;
    // Without the times of edits, their number is the only sign of a person at work.
    const edits = (this.object.metadata.generation ?? 0) + (this.config?.metadata.generation ?? 0);
    if (this.editedAt === 0 && edits >= newest.number) return undefined;
    // An edit that only removes a field leaves no time behind, but it does change the hash.
    const recent = this.revisions.filter(
      ({ createdAt, configHash }) =>
        configHash === newest.configHash && createdAt > this.editedAt && newest.createdAt - createdAt <= LOOP.within,
    );
    return recent.length >= LOOP.revisions && this.world.isWithin(LOOP.newestWithin, newest.createdAt)
      ? recent
      : undefined;
  });

  /** Whether this cluster's CRD has the field. Where the CRD is hidden, the preview's dry run has the last word. */
  supports(field: keyof HelmChartSpec): boolean {
    const fields = this.specSchema()?.properties;
    return !fields || field in fields;
  }

  check(rule: Rule, earlier: readonly Finding[]): Outcome {
    return rule.chart?.(this, earlier);
  }

  charts(): HelmChart[] {
    return [this.object];
  }

  override parts(): (KubeObject | undefined)[] {
    return [this.object, this.job, this.pod];
  }

  override triesAgain(): boolean {
    const { action } = this.nextRun();
    const hasServed = this.revisions.some(({ status }) => status === "deployed" || status === "superseded");
    if (this.job && isTrue(this.job, "Failed")) return false;
    return action === "reinstall" ? !hasServed : action !== "abort" && action !== "refuse";
  }

  private specSchema(): Schema | undefined {
    const name = crdNameOf("HelmChart");
    return specSchemaOf(this.world.view.get("CustomResourceDefinition", { namespace: "", name }));
  }

  protected findWait(): Wait | "hidden" | undefined {
    return chartWaitOf(this);
  }
}
