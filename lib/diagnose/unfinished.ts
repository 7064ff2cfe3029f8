import { annotationOf, MARKS } from "@/lib/kube/marks";
import type { KubeObject } from "@/lib/kube/types";
import * as z from "zod/mini";

/** The note that Refloat leaves on a chart while it changes several objects. */

const declaration = z.object({
  kind: z.enum(["HelmChart", "HelmChartConfig"]),
  namespace: z.string(),
  name: z.string(),
});

/** Only actions that hold no secret, and that are safe to start over. */
export const finishSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["rerun", "keep-release", "force-conflicts"]) }),
  z.object({ type: z.literal("rename"), name: z.string() }),
  z.object({ type: z.literal("restore-values"), revision: z.number() }),
  z.object({ type: z.literal("move-values"), from: declaration, to: declaration }),
]);

const unfinishedSchema = z.object({ title: z.string(), steps: z.array(z.string()), finish: z.optional(finishSchema) });

export type Unfinished = z.infer<typeof unfinishedSchema>;

export function unfinishedOf(chart: KubeObject): Unfinished | undefined {
  const text = annotationOf(chart, MARKS.unfinished);
  if (text === undefined) return undefined;
  try {
    return unfinishedSchema.parse(JSON.parse(text));
  } catch {
    return { title: "A change", steps: [] };
  }
}
