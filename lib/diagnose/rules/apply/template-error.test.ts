import { failing, named, record, testRule } from "@/fixtures";
import { templateError } from "./template-error";

const AT = "web/templates/a.yaml:1:13";
const noCrds = failing(`execution error at (${AT}): Required CRDs are missing.`);

testRule(templateError, {
  fires: {
    required: [
      failing(`execution error at (${AT}): auth.password must be set`),
      "The chart says: auth.password must be set",
    ],
    "a message of many lines": [
      failing(`execution error at (${AT}): \nCHECK YOUR VALUES\nError: x509: namespaces "a" not found`),
      "says: CHECK YOUR VALUES",
    ],
    "a nil pointer in Helm 3": [
      failing(
        `template: ${AT}: executing "web/templates/a.yaml" at <.Values.a.b>: nil pointer evaluating interface {}.b`,
      ),
      "web/templates/a.yaml cannot be rendered",
    ],
    "a nil pointer in Helm 4": [
      failing(
        `Error: UPGRADE FAILED: ${AT}\n  executing "web/templates/a.yaml" at <.Values.a.b>:\n    nil pointer evaluating interface {}.b`,
      ),
      "cannot be rendered",
    ],
    "a CRD chart that never installed": [[noCrds, failing("boom", named("web-crd"))], "CRDs", { blockedBy: "web-crd" }],
    "a CRD chart that is stuck on an upgrade": [
      [noCrds, failing("boom", named("web-crds")), record(1, "deployed", { name: "web-crds" })],
      "CRDs",
      { blockedBy: "web-crds" },
    ],
    "a CRD chart that nobody declared": [noCrds, "CRDs", { mentions: "web-crd", fixes: [] }],
    "a template that is called without the values": [
      failing(
        `template: ${AT}: executing "registry" at <.Values.global.url>: nil pointer evaluating interface {}.global`,
      ),
      "cannot be rendered",
      { mentions: "another version", fixes: ["version"] },
    ],
    "an unknown function": [
      failing('parse error at (web/templates/a.yaml:1): function "nope" not defined'),
      "cannot be rendered",
    ],
  },
  silent: {
    "a hook's file name": [
      failing("failed pre-install: warning: Hook pre-install web/templates/a.yaml failed: boom"),
      "hook-failed",
    ],
  },
});
