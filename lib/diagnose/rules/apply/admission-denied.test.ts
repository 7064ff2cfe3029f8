import { aborted, failing, testRule } from "@/fixtures";
import { admissionDenied } from "./admission-denied";

testRule(admissionDenied, {
  fires: {
    "a webhook, about a Secret": [
      failing(
        'server-side apply failed for object apps/web /v1, Kind=Secret: admission webhook "check.guard.test" denied the request: needs an owner',
      ),
      "check.guard.test says: needs an owner",
    ],
    "the same in Helm 3": [
      aborted(
        'cannot patch "web" with kind Secret: admission webhook "check.guard.test" denied the request: \n\nfield is immutable',
      ),
      "says: field is immutable",
    ],
    "a policy": [
      failing(
        `1 error occurred:\n\t* configmaps "a" is forbidden: ValidatingAdmissionPolicy 'owners' with binding 'owners' denied request: needs an owner`,
      ),
      "The policy owners says",
    ],
    "a quota": [
      failing('services "web" is forbidden: exceeded quota: team, requested: services=1'),
      "exceeded quota: team",
    ],
  },
  silent: {
    "a lack of rights": [
      failing('configmaps "a" is forbidden: User "bob" cannot get resource "configmaps"'),
      "helm-failed",
    ],
  },
});
