import { expect, it } from "vitest";
import { ClusterState } from "./state";

it("finds when a Job went, also by a name that is spread from its chart's reference", () => {
  const state = new ClusterState();
  const chart = { kind: "HelmChart", namespace: "apps", name: "web" };
  const job = { kind: "Job", namespace: "apps", name: "helm-install-web" };
  state.put({ apiVersion: "batch/v1", kind: "Job", metadata: job });
  state.remove(job, 1234);
  expect(state.jobRemovedAt({ ...chart, name: job.name })).toBe(1234);
});
