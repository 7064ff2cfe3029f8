import { POD, testReason, troubled } from "@/fixtures";
import { containerNotStarted } from "./container-not-started";

testReason(containerNotStarted, {
  fires: {
    "a user with no number": [
      troubled(
        POD.waiting(
          "CreateContainerConfigError",
          "container has runAsNonRoot and image has non-numeric user (nobody), cannot verify user is non-root",
        ),
        { values: { securityContext: {} } },
      ),
      "names the user nobody",
      { sets: ["securityContext.runAsUser", "65534"] },
    ],
    "a command that the image lacks": [
      troubled(
        POD.crashing({
          reason: "StartError",
          exitCode: 128,
          message: 'exec: "bash": executable file not found in $PATH',
        }),
      ),
      "has no program bash",
    ],
    "a node without apparmor_parser": [
      troubled(POD.waiting("CreateContainerError", 'exec: "apparmor_parser": executable file not found in $PATH')),
      "server-1 lacks apparmor_parser",
    ],
  },
  silent: {
    "a missing Secret": [
      troubled(POD.waiting("CreateContainerConfigError", 'secret "db" not found')),
      "config-missing",
    ],
  },
});
