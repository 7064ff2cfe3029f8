import { startSandbox } from "@/e2e/sandbox";
import { expect, it, onTestFinished } from "vitest";
import { DEFAULT_IMAGE, playSeeds } from "./play";

// `npm run test:cluster` plays hundreds.
it.each([
  ["new", [1, 2, 3, 4]],
  ["old", [6, 7, 8]],
] as const)(
  "on the %s controller, every write does what its preview and its rehearsal said, and nothing vanishes without consent",
  { timeout: 600_000 },
  async (generation, seeds) => {
    const sandbox = await startSandbox({ generation });
    onTestFinished(() => sandbox.stop());
    const helm = generation === "new" ? sandbox.programs.helm : sandbox.programs.helm3;
    const failures = await playSeeds(sandbox.kubeconfig, [...seeds], {
      image: DEFAULT_IMAGE,
      length: 6,
      atOnce: 5,
      helm,
    });
    expect(failures.map(({ message }) => message).join("\n\n")).toBe("");
  },
);
