import { ADDON_SIGNATURES } from "./addons";
import { HOST_SIGNATURES } from "./host";
import { NETWORK_SIGNATURES } from "./network";
import { PEER_SIGNATURES } from "./peers";
import { RUNTIME_SIGNATURES } from "./runtime";
import { SETTING_SIGNATURES } from "./settings";
import type { Signature } from "./signature";
import { STORAGE_SIGNATURES } from "./storage";

/** By where the message is read. */
export const SIGNATURES: Record<string, readonly Signature[]> = {
  "Network plugins": NETWORK_SIGNATURES,
  Volumes: STORAGE_SIGNATURES,
  "The container runtime": RUNTIME_SIGNATURES,
  "Programs, about their node": HOST_SIGNATURES,
  "Programs, about their settings and data": SETTING_SIGNATURES,
  "Well-known addons": ADDON_SIGNATURES,
  "Programs, about what they call": PEER_SIGNATURES,
};
