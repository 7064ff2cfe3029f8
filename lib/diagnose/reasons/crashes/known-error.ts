import type { Reason } from "@/lib/diagnose/reasons/reason";
import { ADDON_SIGNATURES } from "@/lib/diagnose/signatures/addons";
import { HOST_SIGNATURES } from "@/lib/diagnose/signatures/host";
import { SETTING_SIGNATURES } from "@/lib/diagnose/signatures/settings";
import { recogniseIn } from "./recognise-in";

export const knownError: Reason = {
  name: "known-error",
  group: "crashes",
  title: "A container reports a well-known error",
  meaning:
    "It keeps crashing or stays unready, and its last lines or its probe hold a message that Refloat knows from public reports.",
  remedy: "Follow the remedy that worked there. The messages are listed below.",
  pod: (pod) => recogniseIn(pod, [...HOST_SIGNATURES, ...SETTING_SIGNATURES, ...ADDON_SIGNATURES]),
};
