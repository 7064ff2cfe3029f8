import { startSandbox } from "@/e2e/sandbox";
import { Command } from "commander";
import { DEFAULT_IMAGE, playSeeds } from "./play";
import { User } from "./user";

const { kubeconfig, helm, image, first, seeds, steps, atOnce } = new Command("npm run test:cluster --")
  .description("Plays random histories, and holds each write's outcome to its preview.")
  .option("--kubeconfig <file>", "a throwaway k3s or RKE2 cluster (default: a sandbox of each controller generation)")
  .option("--helm <path>", "the Helm that rehearses (default: on PATH; in a sandbox, the Job's own)")
  .option("--image <name>", "an image that has sleep, and that the nodes can pull", DEFAULT_IMAGE)
  .option("--first <seed>", "the first seed", Number, 1)
  .option("--seeds <count>", "how many seeds", Number, 200)
  .option("--steps <count>", "how many writes in each", Number, 8)
  .option("--at-once <count>", "how many run side by side", Number, 6)
  .parse()
  .opts<{
    kubeconfig?: string;
    helm?: string;
    image: string;
    first: number;
    seeds: number;
    steps: number;
    atOnce: number;
  }>();

const all = Array.from({ length: seeds }, (_, i) => first + i);
const options = { image, length: steps, atOnce, onFailure: (error: Error) => console.error(`${error.message}\n`) };
let [played, failed] = [0, 0];
for (const generation of kubeconfig ? [undefined] : (["new", "old"] as const)) {
  const sandbox = generation && (await startSandbox({ generation }));
  const own = { ...options, helm: helm ?? sandbox?.programs[generation === "new" ? "helm" : "helm3"] };
  failed += (await playSeeds(kubeconfig ?? sandbox?.kubeconfig ?? "", all, own).finally(() => sandbox?.stop())).length;
  played += seeds;
}
console.table(Object.fromEntries([...User.tally].sort()));
console.log(`${played - failed} passed, ${failed} failed`);
process.exit(failed > 0 ? 1 : 0);
