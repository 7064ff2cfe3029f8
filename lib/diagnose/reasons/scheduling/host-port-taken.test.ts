import { neighbour, object, ofRelease, POD, testReason, troubled } from "@/fixtures";
import { hostPortTaken } from "./host-port-taken";

const wanting = troubled(POD.unscheduled("1 node(s) didn't have free ports for the requested pod ports."), {
  kind: "DaemonSet",
  container: { ports: [{ containerPort: 8080, hostPort: 80 }] },
  values: { hostPort: { http: 80 }, service: { type: "LoadBalancer", port: 80 } },
});
const holder = (labels: Record<string, string>, protocol = "TCP") =>
  neighbour("svclb-1", labels, { ports: [{ hostPort: 80, protocol }] });

testReason(hostPortTaken, {
  fires: {
    "ServiceLB, for the packaged Traefik": [
      [wanting, holder({ "svccontroller.k3s.cattle.io/svcname": "traefik" })],
      "port 80 of the only node is taken by ServiceLB, for the Service traefik",
      { mentions: "add traefik to disable", sets: ["hostPort.http"] },
    ],
    "its own Service": [
      [
        wanting,
        holder({ "svccontroller.k3s.cattle.io/svcname": "web" }),
        object("v1", "Service", "web", ofRelease("web"), { spec: {} }),
      ],
      "ServiceLB",
      { sets: ["service.type", "ClusterIP"] },
    ],
  },
  silent: {
    "the same port in UDP": [[wanting, holder({}, "UDP")], "not-scheduled"],
  },
});
