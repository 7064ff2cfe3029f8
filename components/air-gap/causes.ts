import type { PullCause } from "@/lib/diagnose/pulls";

/** Short enough to stand beside the image's name. */
export const PULL_CAUSES: Record<PullCause, string> = {
  unreachable: "Registry not reachable",
  untrusted: "Certificate not trusted",
  "plain-http": "Registry speaks plain HTTP",
  unauthorized: "Login needed",
  "not-found": "Not in the registry",
  "invalid-name": "Not an image name",
  other: "Pull fails",
};
