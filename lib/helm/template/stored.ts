import * as z from "zod/mini";
import type { Json } from "@/lib/kube/types";
import type { Place } from "./value";

/** A place as JSON, for a snapshot. It holds only keys. */

const flag = z.optional(z.boolean());
const stored: z.ZodMiniType<Place> = z.object({
  keys: z.optional(
    z.pipe(
      z.array(z.tuple([z.string(), z.lazy(() => stored)])),
      z.transform((entries) => new Map(entries)),
    ),
  ),
  isRead: flag,
  isWhole: flag,
  isOpen: flag,
  isTested: flag,
  declared: z.optional(z.enum(["map", "list", "boolean", "scalar", "any"])),
});

export function placeToJson({ keys, given: _, ...rest }: Place): Json {
  return { ...rest, ...(keys && { keys: [...keys].map(([key, place]) => [key, placeToJson(place)]) }) };
}

export function placeFromJson(json: unknown): Place | undefined {
  return stored.safeParse(json).data;
}
