import { chart, CREATING, event, INSTALL_POD, run, testReason, troubled, WEB_POD } from "@/fixtures";
import { sandboxFailed } from "./sandbox-failed";

const NO_RUNTIME = 'failed to get sandbox runtime: no runtime for "nvidia" is configured';

testReason(sandboxFailed, {
  fires: {
    "a missing runtime": [
      [troubled(CREATING), event(WEB_POD, "FailedCreatePodSandBox", NO_RUNTIME)],
      "has no runtime nvidia",
      { mentions: "systemctl restart k3s" },
    ],
    "the install pod": [
      [run(chart(), CREATING), event(INSTALL_POD, "FailedCreatePodSandBox", "rpc error: code = Unknown desc = boom")],
      "server-1 cannot set up its pod: boom",
      { code: "run-stalled" },
    ],
  },
  silent: {
    "the pause image": [
      [
        troubled(CREATING),
        event(WEB_POD, "FailedCreatePodSandBox", 'failed to get sandbox image "pause:3.6": not found'),
      ],
      "image-not-pulled",
    ],
  },
});
