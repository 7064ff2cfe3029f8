import { CREATING, event, object, POD, testReason, troubled, WEB_POD } from "@/fixtures";
import { configKeyMissing } from "./config-key-missing";

const secret = object("v1", "Secret", "db", { data: { pass: "YQ==" } });

testReason(configKeyMissing, {
  fires: {
    "a key under another name": [
      [
        troubled(POD.waiting("CreateContainerConfigError", "couldn't find key password in Secret kube-system/db"), {
          container: { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key: "password" } } }] },
          values: { auth: { passwordKey: "password" } },
        }),
        secret,
      ],
      "has no key password; it has pass",
      { sets: ["auth.passwordKey", "pass"] },
    ],
    "an item of a volume": [
      [
        troubled(CREATING, { spec: { volumes: [{ secret: { secretName: "db", items: [{ key: "ca.crt" }] } }] } }),
        event(WEB_POD, "FailedMount", "references non-existent secret key: ca.crt"),
        secret,
      ],
      "has no key ca.crt",
    ],
  },
  silent: {
    "an optional key": [
      [
        troubled(CREATING, {
          spec: { volumes: [{ secret: { secretName: "db", optional: true, items: [{ key: "a" }] } }] },
        }),
        secret,
      ],
      "working",
    ],
  },
});
