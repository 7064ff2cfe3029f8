import type { RuleDoc } from "./rule";

/** The codes that only `preflight` and the Upgrade page give. They use those of the rules too. */
export const UPGRADE_CODES = {
  versionSkipped: {
    code: "version-skipped",
    severity: "error",
    title: "The upgrade skips a minor version",
    meaning:
      "Kubernetes supports upgrades of one minor version at a time. Nothing refuses a longer step, not even a system-upgrade-controller Plan.",
    remedy: "Upgrade to each minor version in turn.",
  },
  versionDowngrade: {
    code: "version-downgrade",
    severity: "error",
    title: "The target is older than the servers",
    meaning: "An older server puts back its older charts, and may not understand what a newer one has stored.",
    remedy: "Check the version. To go back, restore a datastore snapshot that the older version took.",
  },
  imageTagPinned: {
    code: "image-tag-pinned",
    severity: "warning",
    title: "Your values fix an image of a packaged chart",
    meaning:
      "The upgrade replaces the chart, and your tag stays. The old program then gets settings that were written for a new one.",
    remedy: "Remove the tag, so that the image follows the chart. Or change it with every upgrade.",
  },
  defaultChanged: {
    code: "default-changed",
    severity: "warning",
    title: "The upgrade changes a default",
    meaning: "Something that you rely on, or have copied, is different in the new release.",
    remedy: "Compare the two, and set what you want.",
  },
  objectsDeleted: {
    code: "objects-deleted",
    severity: "error",
    title: "The new chart drops objects",
    meaning:
      "An upgrade deletes the objects that the new chart no longer has. A CRD takes all objects of its kind with it, and a claim its data.",
    remedy: "Move what you need to the new kinds, or mark the objects with helm.sh/resource-policy=keep.",
  },
} satisfies Record<string, Omit<RuleDoc, "stage">>;
