import { crashing, event, MOUNTS_DATA, node, POD, testReason, troubled, WEB_POD } from "@/e2e/support/diagnose";
import { knownError } from "./known-error";

const cpu = (name: string, architecture: string) => node(name, [], { status: { nodeInfo: { architecture } } });

testReason(knownError, {
  fires: {
    "a missing package": [
      crashing('level=fatal msg="nsenter: failed to execute iscsiadm: No such file or directory"', {
        kind: "DaemonSet",
      }),
      "open-iscsi is not installed on server-1",
    ],
    "a flag of the user's, above a long usage text": [
      crashing(`flag provided but not defined: -zap-level\n${"  -a  on error, stop\n".repeat(60)}`, {
        overrides: { extraArgs: ["--zap-level=2"] },
      }),
      "does not know the option zap-level",
      { sets: ["extraArgs"] },
    ],
    "a flag that a pinned image lacks": [
      crashing("Error: unknown flag: --new", {
        values: { image: { tag: "v2" } },
        overrides: { image: { tag: "1.0" } },
      }),
      "option new",
      { sets: ["image.tag", "v2"] },
    ],
    "another CPU in a mixed cluster": [
      [
        crashing("exec /app: exec format error", { values: { nodeSelector: {} } }),
        cpu("server-1", "arm64"),
        cpu("agent-1", "amd64"),
      ],
      "another CPU than server-1 has (arm64)",
      { sets: ["nodeSelector", '{"kubernetes.io/arch":"amd64"}'] },
    ],
    "a volume that it may not write": [
      crashing("mkdir: cannot create directory '/data/a': Permission denied", {
        spec: MOUNTS_DATA,
        container: { volumeMounts: [{ name: "data", mountPath: "/data" }], securityContext: { runAsUser: 1001 } },
        values: { podSecurityContext: {} },
      }),
      "may not write /data/a as user 1001",
      { sets: ["podSecurityContext.fsGroup", "1001"] },
    ],
    "CRDs that were left out": [
      crashing("the server could not find the requested resource (get issuers.cert-manager.io)", {
        values: { crds: { enabled: false } },
      }),
      "issuers.cert-manager.io is not installed",
      { sets: ["crds.enabled", "true"] },
    ],
    "a probe's answer": [
      [
        troubled(POD.running(4)),
        event(WEB_POD, "Unhealthy", "Readiness probe failed: BGP not established with 192.0.2.7"),
      ],
      "does not become ready: BGP",
    ],
  },
  silent: {
    "a message long before the error": [
      crashing(`listen tcp :9100: bind: address already in use\n${"working\n".repeat(20)}fatal: boom`),
      "crash-loop",
    ],
    "a mere warning": [crashing("WARN listen tcp :9100: bind: address already in use\nfatal: boom"), "crash-loop"],
    "a container that has just started": [
      troubled(POD.running(1), { log: "listen tcp :9100: bind: address already in use" }),
      "working",
    ],
  },
});
