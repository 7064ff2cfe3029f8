import { changeContextOf } from "@/lib/cli/write";
import pLimit from "p-limit";
import { type ModelOptions, playHistory } from "./history";

/** Packaged with k3s, so an air-gapped node has it too. */
export const DEFAULT_IMAGE = "rancher/mirrored-library-busybox:1.37.0";

/** Resolves to the failures. */
export async function playSeeds(
  kubeconfig: string,
  seeds: number[],
  {
    atOnce,
    helm,
    onFailure,
    ...options
  }: ModelOptions & { atOnce: number; helm?: string; onFailure?(error: Error): void },
): Promise<Error[]> {
  const context = { ...changeContextOf({ kubeconfig, helm }), audit: () => undefined };
  const failures: Error[] = [];
  await pLimit(atOnce).map(seeds, (seed) =>
    playHistory(context, seed, options).catch((error: Error) => {
      failures.push(error);
      onFailure?.(error);
    }),
  );
  (await context.inspector()).close();
  return failures;
}
