import { defineConfig } from "vitest/config";

const resolve = { alias: { "@": import.meta.dirname } };

export default defineConfig({
  test: {
    projects: [
      // Unit tests hold no shared state, so they can share one module graph.
      {
        resolve,
        test: { name: "unit", include: ["{lib,app,components}/**/*.test.ts"], isolate: false, testTimeout: 60_000 },
      },
      {
        resolve,
        test: {
          name: "integration",
          include: ["e2e/**/*.test.ts"],
          // Each file starts a control plane of its own.
          fileParallelism: false,
          testTimeout: 120_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
