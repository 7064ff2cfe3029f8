import {
  type Scene,
  addon,
  ago,
  condition,
  installed,
  object,
  ofAddon,
  ofRelease,
  POD,
  pod,
  readyPod,
  service,
  startedWith,
  testReason,
  workload,
} from "@/fixtures";
import type { JsonMap } from "@/lib/kube/types";
import { apiUnavailable } from "./api-unavailable";

const URL = "https://10.42.1.5:10250/apis/metrics.k8s.io/v1beta1";
const api = (reason: string, message: string, owner = ofRelease("web"), more: JsonMap = {}): Scene =>
  object(
    "apiregistration.k8s.io/v1",
    "APIService",
    "/v1beta1.metrics.k8s.io",
    { spec: { service: { namespace: "kube-system", name: "web" } } },
    condition("Available", "False", { reason, message, lastTransitionTime: ago(10), ...more }),
    owner,
  );
const silent = (error: string, more?: JsonMap): Scene =>
  api("FailedDiscoveryCheck", `failing or missing response from ${URL}: ${error}`, undefined, more);
const servedOn = (node: string, minutes?: number): Scene => [
  installed(),
  service("web"),
  readyPod("web", node, minutes),
];
const TIMEOUT = `Get "${URL}": context deadline exceeded`;

testReason(apiUnavailable, {
  fires: {
    "pods on another node": [
      [servedOn("agent-1"), silent(TIMEOUT)],
      "cannot reach them on agent-1",
      { mentions: "UDP 8472" },
    ],
    "a hardened cluster": [
      [servedOn("server-1"), silent(TIMEOUT), startedWith("server-1", "server --profile cis")],
      "cannot reach them",
      { mentions: "NetworkPolicy", omits: "8472" },
    ],
    "a server with no route to the Service": [
      [servedOn("server-1"), silent("dial tcp 10.43.7.1:443: connect: network is unreachable")],
      "cannot reach them",
      { mentions: "ip route show default", omits: "NetworkPolicy" },
    ],
    "a server with no route to the pods": [
      [servedOn("agent-1"), silent("dial tcp 10.42.1.5:10250: connect: network is unreachable")],
      "cannot reach them",
      { mentions: "The CNI sets the routes", omits: "8472" },
    ],
    "a timeout on the server's own node": [
      [servedOn("server-1"), silent(TIMEOUT)],
      "cannot reach them",
      { mentions: "If there is none, a firewall on server-1", omits: "If the rules" },
    ],
    "pods that refuse the API server": [
      [servedOn("server-1"), silent(`bad status from ${URL}: 401`)],
      "refuses the API server",
    ],
    "a wrong port": [[servedOn("server-1"), silent("dial tcp 10.42.1.5:10250: connect: connection refused")], "port"],
    "a Service that is gone": [[installed(), api("ServiceNotFound", "service/web is not present")], "does not exist"],
    "a file whose Deployment is in another file": [
      [
        addon("metrics-apiservice", ["APIService"]),
        api(
          "MissingEndpoints",
          'endpoints for service/web in "kube-system" have no addresses',
          ofAddon("metrics-apiservice"),
        ),
        addon("metrics", ["Deployment"]),
        workload("Deployment", "web", false, ofAddon("metrics")),
        pod("web", POD.crashing()),
      ],
      "does not answer",
      { subject: "Addon/metrics-apiservice", blockedBy: "metrics" },
    ],
  },
  silent: {
    "an API that is available": [[servedOn("server-1"), silent("", { status: "True" })], "healthy"],
    "one that has only just failed": [
      [servedOn("server-1"), silent(TIMEOUT, { lastTransitionTime: ago(1) })],
      "working",
    ],
    "one whose pods have only just come up": [[servedOn("server-1", 0.5), silent(TIMEOUT)], "working"],
  },
});
