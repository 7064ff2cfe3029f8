import { ago, event, POD, testReason, troubled, WEB_POD } from "@/fixtures";
import { neverReady } from "./never-ready";

testReason(neverReady, {
  fires: {
    "a failing probe": [
      [
        troubled(POD.running(11), { minutes: 11, log: "ERROR vault is sealed" }),
        event(WEB_POD, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503"),
      ],
      "readiness probe keeps failing: HTTP probe failed with statuscode: 503",
      { mentions: "vault is sealed" },
    ],
    "an init container that waits": [
      [
        troubled(
          {
            status: {
              phase: "Pending",
              initContainerStatuses: [{ name: "wait", state: { running: { startedAt: ago(11) } } }],
            },
          },
          { minutes: 11 },
        ),
        { path: "logs/kube-system/web-x1/wait.log", text: "waiting for db" },
      ],
      "init container wait does not finish: waiting for db",
    ],
  },
  silent: {
    "a slow start": [troubled(POD.running(5)), "working"],
  },
});
