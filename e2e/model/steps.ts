import fc from "fast-check";

/** A history as plain data, the same for one seed on every cluster. */

export const MISHAPS = [
  "none",
  "scale",
  "set-image",
  "restart",
  "annotate",
  "slow-run",
  "killed-run",
  "wedge",
] as const;
export const WRITES = [
  "rerun",
  "edit",
  "bad-edit",
  "policy",
  "job-image",
  "restore",
  "unmanage",
  "keep-release",
  "fix",
  "undo",
] as const;

export interface Step {
  /** What happens to the cluster first, behind Refloat's back. */
  mishap: (typeof MISHAPS)[number];
  write: (typeof WRITES)[number];
  /** What the user does when the preview offers a choice. `allow` types the name; `yes` only confirms. */
  choice: "yes" | "allow" | "safer" | "force";
  /** Picks among a step's variants. */
  pick: number;
}

export interface History {
  policy?: "abort" | "retry";
  /** As a release that Helm 3 installed is. */
  isClientSide: boolean;
  /** The size of a claim that exists before the chart, which wants 1Gi. */
  claim?: "1Gi" | "2Gi";
  adoptionChoice: Step["choice"];
  steps: Step[];
}

export function historyOf(seed: number, length: number): History {
  const choice = fc.constantFrom("yes", "allow", "safer", "force");
  const step = fc.record({
    mishap: fc.constantFrom(...MISHAPS),
    write: fc.constantFrom(...WRITES),
    choice,
    pick: fc.nat(59),
  });
  const history = fc.record({
    policy: fc.constantFrom(undefined, undefined, "abort", "retry"),
    isClientSide: fc.constantFrom(false, false, false, true),
    claim: fc.constantFrom(undefined, undefined, "1Gi", "2Gi"),
    adoptionChoice: choice,
    steps: fc.array(step, { minLength: length, maxLength: length }),
  });
  return fc.sample(fc.noBias(history), { seed, numRuns: 1 })[0] as History;
}
