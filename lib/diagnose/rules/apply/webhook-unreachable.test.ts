import {
  type Scene,
  failing,
  GUARD_SERVICE,
  GUARD_SILENT,
  named,
  object,
  ofRelease,
  patched,
  POD,
  testRule,
  unready,
} from "@/fixtures";
import { webhookUnreachable } from "./webhook-unreachable";

const hooks = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "/guard", {
  webhooks: [{ name: "check.guard.test" }],
});
const conversion = (reason: string): Scene =>
  failing(
    `conversion webhook for metallb.io/v1beta1, Kind=BGPPeer failed: Post "https://guard.kube-system.svc:443/convert?timeout=30s": ${reason}`,
  );

testRule(webhookUnreachable, {
  fires: {
    "no endpoints": [failing(`1 error occurred:\n\t* ${GUARD_SILENT}`), "kube-system/guard does not answer"],
    "a Service that is gone": [
      [failing(GUARD_SILENT.replace(/no endpoints.*/, 'service "guard" not found')), hooks],
      "does not exist",
      { mentions: "kubectl delete validatingwebhookconfiguration guard" },
    ],
    "a provider whose pods crash": [
      [failing(GUARD_SILENT), GUARD_SERVICE, unready("Deployment", POD.crashing(), 3, named("guard"))],
      "check.guard.test",
      { blockedBy: "guard", fixes: [] },
    ],
    "a provider known by its configuration": [
      [failing(GUARD_SILENT), patched(hooks, ofRelease("guard")), failing("boom", named("guard"))],
      "check.guard.test",
      { blockedBy: "guard" },
    ],
    "a conversion webhook whose pods crash": [
      [
        conversion("dial tcp 10.43.9.9:443: connect: connection refused"),
        GUARD_SERVICE,
        unready("Deployment", POD.crashing(), 3, named("guard")),
      ],
      "conversion webhook for BGPPeer.metallb.io",
      { blockedBy: "guard" },
    ],
    "a conversion webhook known by its CRD": [
      [conversion('service "guard" not found'), failing("boom", named("metallb"))],
      "does not exist",
      { blockedBy: "metallb" },
    ],
    "a conversion webhook that is gone": [
      conversion('service "guard" not found'),
      "does not exist",
      { mentions: "Do not delete the CRD" },
    ],
    "the chart's own webhook": [[failing(GUARD_SILENT), patched(GUARD_SERVICE, ofRelease("web"))], "check.guard.test"],
  },
  silent: {
    "a conversion webhook that answers with an error": [
      failing("conversion webhook for metallb.io/v1beta1, Kind=BGPPeer failed: unknown peer"),
      "helm-failed",
    ],
    "a webhook that answers no": [
      failing('admission webhook "a.test" denied the request: failed calling webhook "b.test"'),
      "admission-denied",
    ],
  },
});
