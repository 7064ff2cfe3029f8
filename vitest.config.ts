import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const resolve = { alias: { "@": import.meta.dirname } };
const onClusters = { globalSetup: "e2e/sandbox/programs.ts", testTimeout: 240_000, hookTimeout: 600_000 };
/** These shorten Refloat's timeouts, or have Helm race the API server's discovery, so they get the machine to themselves. */
const ALONE = ["e2e/faults/*.test.ts", "e2e/rehearsal/helm.test.ts"];

/** Vitest starts the largest file first, and would leave this small and slow one to run at the end, on one core. */
class ModelFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (moduleId.includes("/e2e/model/") ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: ModelFirst },
    projects: [
      // Unit tests hold no shared state, so they can share one module graph.
      {
        resolve,
        test: { name: "unit", include: ["{lib,app,components}/**/*.test.ts"], isolate: false, testTimeout: 60_000 },
      },
      // Each file starts a control plane of its own, and spends much of its time waiting for it.
      {
        resolve,
        test: {
          ...onClusters,
          name: "integration",
          include: ["e2e/**/*.test.ts"],
          exclude: ALONE,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
      {
        resolve,
        test: { ...onClusters, name: "integration-alone", include: ALONE, maxWorkers: 1, sequence: { groupOrder: 2 } },
      },
    ],
  },
});
