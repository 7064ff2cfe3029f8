import { groupBy, isPresent } from "@/lib/kube/collections";
import { describeRef } from "@/lib/kube/refs";
import { listOf } from "@/lib/kube/text";
import type { Helm } from "./helm";
import type { Rendering } from "./render";
import type { Run } from "./run";
import type { Fate } from "./trial";

/** What a rehearsal could not try, as sentences. */

export function uncheckedOf({ upgrades, uninstalls }: Run, rendering: Rendering, fates: readonly Fate[]): string[] {
  const hooksOf = (release: Rendering["release"], verb: string): string[] =>
    (release?.hooks ?? [])
      .filter(({ events }) => events?.some((event) => event.endsWith(`-${verb}`)))
      .map(({ kind, name }) => `${kind} ${name}`);
  const hooks = [...hooksOf(uninstalls, "delete"), ...hooksOf(rendering.release, upgrades ? "upgrade" : "install")];
  const doubted = groupBy(
    fates.filter(({ doubt }) => doubt),
    ({ doubt }) => doubt,
  );
  const paths = new Set(fates.map(({ target }) => target.path));
  const lookups = [...rendering.forbidden].filter((path) => !paths.has(path));
  const nameless = rendering.writes.filter(({ path }) => path.endsWith("/")).map(({ object }) => object?.kind ?? "");
  return [
    hooks.length > 0 && `Hooks are not run, and can still fail: ${listOf(hooks, 8)}.`,
    ...[...doubted].map(
      ([doubt, some]) =>
        `${listOf(
          some.map(({ target }) => describeRef(target.ref)),
          8,
        )}: ${doubt}.`,
    ),
    lookups.length > 0 && `You may not read ${listOf(lookups)}, so the chart was rendered as if nothing were there.`,
    nameless.length > 0 && `Objects with a generated name were not tried: ${listOf(nameless)}.`,
  ].filter(isPresent);
}

/** The two differ in what they make of a null in the values, and a chart can ask which one it runs in. */
export async function otherHelmOf(helm: Helm, { isHelm4 }: Run): Promise<string[]> {
  const [own, jobs] = [Number.parseInt(await helm.version()), isHelm4 ? 4 : 3];
  const text = `The Job runs Helm ${jobs}, which renders a few charts otherwise than Helm ${own}. Name a Helm ${jobs} with --helm to be sure.`;
  return own === jobs ? [] : [text];
}
