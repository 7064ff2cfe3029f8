import { crashing, exited, node, object, pod, POD, record, testReason, troubled } from "@/fixtures";
import { crashLoop } from "./crash-loop";

const reading = { envFrom: [{ secretRef: { name: "db" } }] };

testReason(crashLoop, {
  fires: {
    "the line above a stack trace": [
      crashing("starting\npanic: no licence\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:7 +0x1d"),
      "keeps crashing: panic: no licence",
      { omits: "kubectl logs" },
    ],
    "a value that the error names": [
      crashing('level=fatal msg="region is empty"', { values: { region: "", zone: "" } }),
      "region is empty",
      { sets: ["region"] },
    ],
    "a password in the output": [
      crashing("fatal: bad login planted-secret", { overrides: { password: "planted-secret" } }),
      "bad login",
      { omits: "planted-secret" },
    ],
    "a password from a Secret that it reads": [
      [
        crashing("fatal: bad login planted-secret", {
          container: reading,
          owner: { spec: { template: { spec: { containers: [reading] } } } },
        }),
        object("v1", "Secret", "db", { data: { password: btoa("planted-secret") } }),
      ],
      "bad login",
      { omits: "planted-secret" },
    ],
    "an init container": [
      [
        troubled({
          status: { phase: "Pending", initContainerStatuses: [{ name: "setup", restartCount: 3, state: exited(1) }] },
        }),
        { path: "logs/kube-system/web-x1/setup.log", text: "schema is newer" },
      ],
      "its init container setup keeps crashing: schema is newer",
    ],
    "a refusal on a node with SELinux": [
      [
        crashing("open /var/log/app: Permission denied"),
        node("server-1", [], { status: { nodeInfo: { osImage: "Rocky Linux 9.4" } } }),
      ],
      "Permission denied",
      { mentions: "k3s-selinux" },
    ],
    "a refusal on another node": [crashing("open /var/log/app: Permission denied"), "denied", { omits: "SELinux" }],
    "the end of a long chain of errors": [
      crashing(`fatal: ${"cannot load: ".repeat(20)}bad file descriptor`),
      "… bad file descriptor",
    ],
    "a termination message": [troubled(POD.crashing({ message: "Error: boom" })), "Error: boom"],
    "a log that cannot be read": [troubled(POD.crashing()), "with exit code 1", { mentions: "--app-logs" }],
    "the change that began it": [
      [
        crashing("boom"),
        record(1, "superseded"),
        record(2, "deployed", { minutes: 5, body: { config: { mode: "ha" } } }),
      ],
      "boom",
      { mentions: "a change of mode" },
    ],
    "a Job that the workload waits for": [
      [
        troubled(POD.running(3)),
        record(1, "deployed", { body: { manifest: "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate}" } }),
        object("batch/v1", "Job", "migrate", { spec: { selector: { matchLabels: { "job-name": "migrate" } } } }),
        pod("migrate", POD.crashing(), { metadata: { labels: { "job-name": "migrate" } } }),
      ],
      "Job migrate does not finish",
    ],
  },
  silent: {
    "one crash at start-up": [troubled(POD.running(0.1, exited(1))), "working"],
  },
});
