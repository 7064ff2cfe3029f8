import { type DiffLine, diffLines, displayOf, maskBoth, NEW_MASK } from "@/lib/change/diff";
import { editableOf } from "@/lib/change/editable";
import { secretHoldersOf } from "@/lib/inspect/secrets";
import { Failure } from "@/lib/kube/failure";
import { getIn, isMap } from "@/lib/kube/json";
import type { HelmChart } from "@/lib/kube/types";
import { declarationsIn } from "@/lib/manifest/declarations-in";
import { MASK } from "@/lib/redact/text";
import type { Call } from "@/lib/server/guard";
import { toYaml } from "@/lib/yaml/write";
import * as z from "zod/mini";
import { inspectorOf } from "./find";

/** From one version to another, masked and in one layout. A secret that differs is marked so. */
export interface SidesView {
  diff: DiffLine[];
}

/** For "Compare the two". Only the editor itself shows real text. */
export async function sidesView(call: Call): Promise<SidesView> {
  const texts = await call.body(z.object({ theirs: z.optional(z.string()), mine: z.string() }));
  const sides = [texts.theirs ?? "", texts.mine].map((text) => declarationsIn(text).declarations[0]);
  const [, own] = sides;
  if (!own) throw new Failure("invalid", "The text holds no HelmChart or HelmChartConfig.");
  const versions = sides.map((side) => ({ [side?.entry.kind === "HelmChart" ? "chart" : "config"]: side?.object }));
  const holders = await secretHoldersOf(await inspectorOf(call), { kind: own.entry.kind, ...own.name }, { versions });

  const [before, after] = sides.map((side): HelmChart | undefined => {
    const metadata = getIn(side?.entry.value, ["metadata"]);
    const whole = side && { ...side.object, ...side.entry.value };
    // In the API server's order, so that a field that only stands elsewhere is no difference.
    const spec = Object.fromEntries(Object.entries(whole?.spec ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)));
    return whole && { ...whole, spec, metadata: { ...(isMap(metadata) && metadata), ...side.name } };
  });
  const [theirs, mine] = maskBoth(
    before,
    after,
    holders,
    (object, masker) => object && toYaml(editableOf(displayOf(object, masker))),
  );
  // Which of the two is the newer cannot be told here.
  return { diff: diffLines(theirs ?? "", mine?.replaceAll(NEW_MASK, `${MASK}(differs)`) ?? "") };
}
