import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, ignoreStatus, type Api } from "../api";
import type { Recorder } from "../support/events";
import { paths, timestamp } from "../support/objects";
import { report } from "../support/report";
import type { Container, Pod, Termination } from "../types";
import { pullFailure } from "./images";
import { Log, type PodLogs } from "./logs";
import { readVolumes, type Files } from "./mounts";
import { CREATING, createStatusBuilder, type Progress } from "./pod-status";
import { CNI_MESSAGE } from "./registration";
import type { Exit, Runtime } from "./runtime";

export interface Host {
  api: Api;
  record: Recorder;
  runtime: Runtime;
  signal: AbortSignal;
  nextPodIP(): string;
  isAirGapped(): boolean;
  holdsRestarts(): boolean;
  hasNetwork(): boolean;
}

/** The kubelet restarts once at once and then backs off; its 10 s to 5 min are shortened here. */
const BACK_OFF_SECONDS = [0, 3, 6, 12];
const LONGEST_BACK_OFF_SECONDS = 20;
const POLL_MS = 250;

/** Sees one pod through its life. */
export class PodWorker {
  readonly logs: PodLogs = { waiting: "ContainerCreating" };
  /** Resolves when nothing of the pod runs any more. */
  readonly done: Promise<void>;
  private readonly host: Host;
  private readonly pod: Pod;
  private readonly path: string;
  private readonly buildStatus: ReturnType<typeof createStatusBuilder>;
  private readonly terminating = new AbortController();
  private readonly killing = new AbortController();
  private progress: Progress = { phase: "Pending", state: CREATING };
  private lastWarning = "";

  constructor(host: Host, pod: Pod) {
    this.host = host;
    this.pod = pod;
    this.path = paths.pods(pod.metadata.namespace, pod.metadata.name);
    this.buildStatus = createStatusBuilder(pod, host.nextPodIP());
    this.done = this.live().catch((error: unknown) => report(this.path, error));
  }

  /** Lets the pod finish within its grace period, and then removes it from the API. */
  async terminate(graceSeconds: number): Promise<void> {
    if (this.terminating.signal.aborted) return;
    this.terminating.abort();
    const timer = setTimeout(() => this.kill(), graceSeconds * 1000).unref();
    await this.done;
    clearTimeout(timer);
    const { phase, state, last } = this.progress;
    if (phase === "Pending" || phase === "Running") {
      await this.publish({ ...this.progress, phase: "Failed", state: last ? { terminated: last } : state });
    }
    const options = { gracePeriodSeconds: 0, preconditions: { uid: this.pod.metadata.uid } };
    await this.outlastOutage(() => this.host.api.delete(this.path, options).catch(ignoreStatus(409)));
  }

  kill(): void {
    this.terminating.abort();
    this.killing.abort();
  }

  private async live(): Promise<void> {
    const [main] = this.pod.spec.containers;
    if (!main) return;
    await this.publish(this.progress);
    while (!this.pod.spec.hostNetwork && !this.host.hasNetwork()) {
      await this.warnAndWait("NetworkNotReady", `network is not ready: ${CNI_MESSAGE}`);
    }
    let files = await this.mount();
    for (const container of this.pod.spec.containers) await this.pull(container);

    for (let restartCount = 0; ; restartCount++) {
      const { last } = this.progress;
      const ended = await this.attempt(main, files, { restartCount, last });
      if (ended.exitCode === 0 || this.pod.spec.restartPolicy === "Never" || this.terminating.signal.aborted) {
        const phase = ended.exitCode === 0 ? "Succeeded" : "Failed";
        return this.publish({ phase, state: { terminated: ended }, restartCount, last });
      }
      this.logs.previous = this.logs.current;
      await this.backOff(main, restartCount, ended);
      // A mounted volume follows its source, but keeps its last contents when the source goes.
      const fresh = await this.outlastOutage(() => readVolumes(this.host.api, this.pod));
      if (typeof fresh !== "string") files = fresh;
    }
  }

  private async mount(): Promise<Files> {
    for (;;) {
      const files = await this.outlastOutage(() => readVolumes(this.host.api, this.pod));
      if (typeof files !== "string") return files;
      await this.warnAndWait("FailedMount", files);
    }
  }

  private async pull({ name, image }: Container): Promise<void> {
    const failure = pullFailure(image, this.host.isAirGapped());
    if (!failure) return;
    const { reason, message } = failure;
    const wait = (waiting: { reason: string; message: string }): Promise<void> =>
      this.publish({ phase: "Pending", state: { waiting }, only: name });
    const isPull = reason === "ErrImagePull";
    this.logs.waiting = isPull ? "trying and failing to pull image" : reason;
    if (isPull) await this.host.record(this.pod, "Warning", "Failed", `Failed to pull image "${image}": ${message}`);
    else await this.host.record(this.pod, "Warning", "InspectFailed", message);
    await this.host.record(this.pod, "Warning", "Failed", `Error: ${reason}`);
    await wait(failure);
    if (isPull) {
      const backOff = `Back-off pulling image "${image}"`;
      await this.host.record(this.pod, "Normal", "BackOff", backOff);
      await wait({ reason: "ImagePullBackOff", message: `${backOff}: ${reason}: ${message}` });
    }
    while (pullFailure(image, this.host.isAirGapped())) await this.pause(POLL_MS);
  }

  private async attempt(container: Container, files: Files, history: Partial<Progress>): Promise<Termination> {
    const { pod, terminating, killing } = this;
    terminating.signal.throwIfAborted();
    const log = (this.logs.current = new Log());
    const startedAt = timestamp();
    await this.publish({ ...history, phase: "Running", state: { running: { startedAt } } });
    await this.host.record(pod, "Normal", "Started", `Started container ${container.name}`);
    const exit = await this.host
      .runtime({ pod, container, files, log, terminate: terminating.signal, kill: killing.signal })
      .catch((error: unknown): Exit => {
        report(this.path, error);
        return { exitCode: killing.signal.aborted ? 137 : 1 };
      });
    log.end();
    return { ...exit, reason: exit.exitCode === 0 ? "Completed" : "Error", startedAt, finishedAt: timestamp() };
  }

  private async backOff({ name }: Container, restartCount: number, last: Termination): Promise<void> {
    const seconds = BACK_OFF_SECONDS[restartCount] ?? LONGEST_BACK_OFF_SECONDS;
    if (seconds === 0) return this.publish({ phase: "Running", state: { terminated: last }, restartCount, last });
    const { metadata } = this.pod;
    const pod = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
    const message = `back-off ${seconds}s restarting failed container=${name} pod=${pod}`;
    const state = { waiting: { reason: "CrashLoopBackOff", message } };
    await this.publish({ phase: "Running", state, restartCount, last });
    await this.host.record(
      this.pod,
      "Warning",
      "BackOff",
      `Back-off restarting failed container ${name} in pod ${pod}`,
    );
    do await this.pause(seconds * 1000);
    while (this.host.holdsRestarts());
  }

  private async warnAndWait(reason: string, message: string): Promise<void> {
    if (message !== this.lastWarning) await this.host.record(this.pod, "Warning", reason, message);
    this.lastWarning = message;
    await this.pause(POLL_MS);
  }

  /** Waits, but throws as soon as the pod is deleted. */
  private pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.terminating.signal });
  }

  private async publish(progress: Progress): Promise<void> {
    this.progress = progress;
    // The uid keeps this from reaching a newer pod of the same name.
    const patch = { metadata: { uid: this.pod.metadata.uid }, status: this.buildStatus(progress) };
    await this.outlastOutage(() => this.host.api.patch(this.path, patch, "status").catch(ignoreStatus(404, 409)));
  }

  /** Pods keep going while a test has the API server stopped, and report when it is back. */
  private async outlastOutage<T>(call: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await call();
      } catch (error) {
        if (!(error instanceof ApiError) || (error.status > 0 && error.status < 429)) throw error;
        await sleep(POLL_MS, undefined, { signal: this.host.signal });
      }
    }
  }
}
