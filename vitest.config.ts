import { defineConfig } from "vitest/config";

const resolve = { alias: { "@": import.meta.dirname } };
const onClusters = { testTimeout: 120_000, hookTimeout: 600_000 };
/** These shorten Refloat's timeouts, or have Helm race the API server's discovery, so they get the machine to themselves. */
const ALONE = ["e2e/faults/*.test.ts", "e2e/rehearsal/helm.test.ts"];

export default defineConfig({
  test: {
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
