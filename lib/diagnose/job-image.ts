import { parseImage } from "@/lib/kube/image";
import coerce from "semver/functions/coerce";

/** From this release on, klipper-helm labels the release with its config hash, as newer controllers require. */
const FIRST_WITH_CONFIG_HASH = "0.13.0";

/** Whether a klipper-helm image is older than `expected`, by their tags. False where a tag is no version. */
export function isImageTooOld(image: string, expected?: string): boolean {
  const versionOf = (reference: string): ReturnType<typeof coerce> =>
    coerce(/^v?\d+\.\d+\.\d+/.exec(parseImage(reference)?.tag ?? "")?.[0]);
  const floor = expected ? versionOf(expected) : FIRST_WITH_CONFIG_HASH;
  return floor !== null && versionOf(image)?.compare(floor) === -1;
}
