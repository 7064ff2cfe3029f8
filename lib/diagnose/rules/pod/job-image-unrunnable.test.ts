import { chart, failing, LOST, POD, run, startedWith, testRule } from "@/fixtures";
import { jobImageUnrunnable } from "./job-image-unrunnable";

const custom = chart({ jobImage: "registry.example.test/tools:1" });

testRule(jobImageUnrunnable, {
  fires: {
    "a snapshotter that loses the home folder's owner": [
      [
        failing(
          "Error: error initializing: Could not create /home/klipper-helm/.helm: mkdir /home/klipper-helm/.helm: permission denied",
        ),
        startedWith("server-1", "server --snapshotter native"),
      ],
      "home folder",
      { mentions: "Remove snapshotter", fixes: [] },
    ],
    "a user with no home": [
      failing("Error: mkdir /.config: read-only file system", chart({ podSecurityContext: { runAsUser: 65534 } })),
      "podSecurityContext",
      { fixes: ["default-user"] },
    ],
    "another CPU": [run(custom, POD.crashing(), "exec /usr/bin/entry: exec format error"), "another CPU"],
    root: [
      run(custom, POD.waiting("CreateContainerConfigError", "container has runAsNonRoot and image will run as root")),
      "runs as root",
    ],
    "a named user": [
      run(
        custom,
        POD.waiting("CreateContainerConfigError", "container has runAsNonRoot and image has non-numeric user (helm)"),
      ),
      "its user is a name",
    ],
    "no entry script": [
      run(
        custom,
        POD.crashing({
          exitCode: 128,
          reason: "StartError",
          message: 'exec: "install": executable file not found in $PATH',
        }),
      ),
      "entry script",
    ],
    "another program": [run(custom, POD.crashing(), "install: unrecognized option '--namespace'"), "not klipper-helm"],
    "a Helm that is too old": [failing("Error: unknown flag: --take-ownership", custom), "too old"],
  },
  silent: {
    "a chart that quotes such an error": [
      failing("execution error at (web/templates/a.yaml:1:3): exec format error", custom),
      "template-error",
    ],
    "a program that the node lacks": [
      run(custom, POD.waiting("CreateContainerError", 'exec: "apparmor_parser": executable file not found in $PATH')),
      "run-stalled",
    ],
    "a lost log": [run(custom, POD.crashing(), LOST), "helm-failed"],
  },
});
