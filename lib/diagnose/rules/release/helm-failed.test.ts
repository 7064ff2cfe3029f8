import {
  aborted,
  chart,
  created,
  exited,
  failing,
  GAVE_UP,
  INSTALL_POD,
  installed,
  JOB,
  jobOf,
  logOf,
  LOST,
  POD,
  podOf,
  record,
  run,
  testRule,
  traced,
} from "@/fixtures";
import { helmFailed } from "./helm-failed";

testRule(helmFailed, {
  fires: {
    "an API that is down": [
      failing(
        "could not get apiVersions from Kubernetes: unable to retrieve the complete list of server APIs: metrics.k8s.io/v1beta1: the server is currently unable to handle the request",
      ),
      "APIService v1beta1.metrics.k8s.io",
    ],
    "a slow datastore": [failing("create: failed to create: etcdserver: request timed out"), "datastore is too slow"],
    "an API server that times out": [
      failing(
        "the server was unable to return a response in the time allotted, but may still be processing the request",
      ),
      "the API server or its datastore is too slow",
    ],
    "a namespace that is going": [
      failing(
        'secrets "a" is forbidden: unable to create new content in namespace shop because it is being terminated',
      ),
      "namespace shop is being deleted",
    ],
    "a binding that is gone": [
      failing('secrets is forbidden: User "system:serviceaccount:kube-system:helm-web" cannot list resource "secrets"'),
      "has lost its rights",
      { mentions: "helm-kube-system-web" },
    ],
    "a chart without its dependencies": [
      failing("found in Chart.yaml, but missing in charts/ directory: redis"),
      "(redis)",
    ],
    "an unknown error": [failing("invalid chart apiVersion"), "Helm failed: invalid chart apiVersion"],
    "an abort whose records are hidden": [
      aborted("boom"),
      "failure policy is 'abort'",
      { without: ["Secret"], mentions: "helm history web" },
    ],
    "a lost log": [run(chart(), POD.crashing(), LOST), "could not be read"],
    "a lost log, with the next attempt running": [
      run(chart(), POD.running(0.1, exited(1)), traced("Hang tight")),
      "could not be read",
    ],
    "a log that began anew after the pod was read": [
      [run(chart(), POD.crashing(), traced("Hang tight")), logOf(INSTALL_POD, traced("Error: boom"), true)],
      "Helm failed: boom",
    ],
    "a kill for memory": [
      run(chart(), POD.crashing({ exitCode: 137, reason: "OOMKilled" }), traced("")),
      "out of memory",
    ],
    "a Job that gave up": [[chart(), jobOf(chart(), GAVE_UP)], "could not be read", { mentions: "Run it again" }],
  },
  silent: {
    "restarts before a success": [
      [
        installed(),
        podOf(JOB, POD.container("Succeeded", { state: exited(0), lastState: exited(1) })),
        logOf(INSTALL_POD, traced("Error: boom"), true),
      ],
      "healthy",
    ],
    "an attempt that has just deployed": [
      [
        run(chart(), POD.running(0.2, exited(1))),
        logOf(INSTALL_POD, traced("Error: boom"), true),
        record(1, "deployed", { minutes: 0.1 }),
      ],
      "working",
    ],
    "the pod of an earlier Job": [
      [failing("boom"), jobOf(chart(), created(0.1), { metadata: { uid: "new" } })],
      "working",
    ],
  },
});
