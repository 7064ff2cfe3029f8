import type { Files } from "@/lib/helm/tar";
import { formatPath, jsonEqual, type Path } from "@/lib/kube/json";
import type { ObjectRef } from "@/lib/kube/refs";
import { checksumPathsOf, declaredPartOf, generatedPathsOf, withoutChangesAt } from "./compare";
import { tryWrite } from "./dry-run";
import { renderAgain, type Rendering, type Stage } from "./render";
import type { ObjectChange } from "./run";
import type { Fate } from "./trial";

/** Sets apart what a chart generates, such as passwords and certificates, from what the change itself does. */

export interface Regenerated {
  object: ObjectRef;
  fields: string[];
}

interface Sifted {
  change: ObjectChange;
  noise: Path[];
}

function without({ change, noise }: Sifted, paths: Path[]): Sifted {
  const { before, after } = change;
  if (!before || !after || paths.length === 0) return { change, noise };
  return { change: { ...change, after: withoutChangesAt(paths, before, after) }, noise: [...noise, ...paths] };
}

function isReal({ change: { action, before, after } }: Sifted): boolean {
  return action !== "change" || !jsonEqual(before, after);
}

/** The template functions whose result differs from run to run. `keys` and `values` give no fixed order. */
const UNSTEADY =
  /\b(rand[A-Z]\w+|gen[A-Z]\w+|uuidv4|now|ago|shuffle|htpasswd|bcrypt|encryptAES|keys|values|Revision)\b/;

/** False only where a second rendering cannot differ. Any file or value can be run as a template. */
function mayGenerate(files: Files, values: readonly unknown[]): boolean {
  if ([...files.keys()].some((path) => path.endsWith(".tgz"))) return true;
  const actionsIn = (text: string): string[] =>
    text
      .split("{{")
      .slice(1)
      .map((rest) => rest.slice(0, rest.lastIndexOf("}}") + 1));
  return [...files.values(), JSON.stringify(values).replaceAll("\\n", " ")].some((text) =>
    actionsIn(String(text)).some((action) => UNSTEADY.test(action)),
  );
}

export async function withoutNoise(
  stage: Stage,
  rendering: Rendering,
  fates: readonly Fate[],
  files: Files,
): Promise<{ changes: ObjectChange[]; regenerated: Regenerated[] }> {
  const isAnyChanged = fates.some(({ change }) => change?.action === "change");
  const { values, upgrades } = stage.run;
  const again =
    isAnyChanged && mayGenerate(files, [values, upgrades?.release.config])
      ? await renderAgain(stage, rendering)
      : undefined;
  const sift = async ({ target, write }: Fate, change: ObjectChange): Promise<Sifted> => {
    const other = write && again?.writes.findLast(({ path }) => path === write.path);
    if (!change.before || !change.after || !other || other.body.equals(write.body)) return { change, noise: [] };
    const { result } = await tryWrite(stage.reader, stage.run, target, other);
    const paths = result ? generatedPathsOf(change.before, change.after, declaredPartOf(result)) : [];
    return without({ change, noise: [] }, paths);
  };
  const compared = await Promise.all(fates.flatMap((fate) => (fate.change ? sift(fate, fate.change) : [])));
  // At an install, a chart takes the checksum of a password that it generates only for that. From then on it looks
  // the real one up. So at the first upgrade, a checksum changes with no setting behind it.
  const changesSettings = compared.filter(isReal).some(({ change }) => /^(Secret|ConfigMap)$/.test(change.object.kind));
  const sifted = compared.map((one) => {
    const { before, after } = one.change;
    return without(one, before && after && !changesSettings ? checksumPathsOf(before, after) : []);
  });
  return {
    changes: sifted.filter(isReal).map(({ change }) => change),
    regenerated: sifted
      .filter(({ noise }) => noise.length > 0)
      .map(({ change, noise }) => ({ object: change.object, fields: noise.map(formatPath) })),
  };
}
