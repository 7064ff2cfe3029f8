import { failing, testRule } from "@/fixtures";
import { apiRemoved } from "./api-removed";

const PSP = 'no matches for kind "PodSecurityPolicy" in version "policy/v1beta1"';

testRule(apiRemoved, {
  fires: {
    "the chart": [
      failing(`unable to build kubernetes objects from release manifest: ${PSP}`),
      "The chart uses policy/v1beta1 PodSecurityPolicy",
      { fixes: ["version", "source"], mentions: "moved to" },
    ],
    "the stored release": [
      failing(
        `Error: UPGRADE FAILED: current release manifest contains removed kubernetes api(s) for this kubernetes version: ${PSP}`,
      ),
      "The stored release",
      { mentions: "helm mapkubeapis web" },
    ],
  },
  silent: {
    "a custom kind's old version": [
      failing('no matches for kind "Issuer" in version "cert-manager.io/v1alpha2"'),
      "crd-missing",
    ],
  },
});
