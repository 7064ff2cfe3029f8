import {
  annotated,
  coreDns,
  crashing,
  killedAfter,
  named,
  node,
  object,
  ofRelease,
  POD,
  startedWith,
  testReason,
  troubled,
  unready,
} from "@/fixtures";
import { peerUnreachable } from "./peer-unreachable";

const NO_API = "dial tcp 10.43.0.1:443: i/o timeout";
const service = object("v1", "Service", "db", ofRelease("db"), {
  spec: { clusterIP: "10.43.0.9", ports: [{ port: 5432 }] },
});

testReason(peerUnreachable, {
  fires: {
    "the API server": [crashing(NO_API), "cannot reach the API server", { mentions: "The service network is broken" }],
    "the API server over IPv6": [
      [
        crashing("dial tcp [fd00:43::1]:443: i/o timeout"),
        startedWith("server-1", "server --service-cidr fd00:43:0::/112"),
      ],
      "cannot reach the API server",
    ],
    "a site outside": [
      crashing('Get "https://acme.example.test/directory": net/http: TLS handshake timeout'),
      "cannot reach acme.example.test:443",
    ],
    "the API server, for a network that replaces kube-proxy": [
      [
        crashing(NO_API, { values: { k8sServiceHost: "" } }),
        node("server-1", [], annotated({ "rke2.io/node-args": '["server","--disable-kube-proxy","true"]' }), {
          status: { nodeInfo: { kubeletVersion: "v1.30.3+rke2r1" } },
        }),
      ],
      "kube-proxy is off",
      { mentions: "k8sServiceHost to localhost" },
    ],
    "the same with no log": [
      [
        troubled(POD.crashing(), { values: { k8sServiceHost: "" }, spec: { hostNetwork: true } }),
        node("server-1", [], annotated({ "k3s.io/node-args": '["server","--disable-kube-proxy"]' })),
      ],
      "kube-proxy is off",
    ],
    "another chart's Service": [
      [
        crashing("dial tcp 10.43.0.9:5432: connect: connection refused"),
        service,
        unready("Deployment", POD.crashing(), 3, named("db")),
      ],
      "the Service kube-system/db does not answer",
      { blockedBy: "db" },
    ],
    "a port that the Service lacks": [[crashing("dial tcp 10.43.0.9:3306: i/o timeout"), service], "it has 5432"],
    "an error above a long usage text": [
      crashing(
        `Error: ${NO_API}\nUsage:\n   [flags]\n\nFlags:\n${"      --lookup   If true, failures are not fatal.\n".repeat(40)}`,
      ),
      "cannot reach the API server",
    ],
    "Node.js": [[crashing("Error: connect ECONNREFUSED 10.43.0.9:6379"), service], "on port 6379"],
    "a newer curl": [
      crashing("Failed to connect to git.example.test port 443 after 75 ms: Couldn't connect to server"),
      "cannot reach git.example.test:443",
    ],
    "a lost lease": [
      crashing(
        "I1006 01:12:52.4 1 leaderelection.go:278] failed to renew lease kube-system/lock: timed out\nfatal: lost leadership",
      ),
      "lease kube-system/lock",
      { mentions: "disk", omits: "firewall" },
    ],
    "an address that the API server's certificate lacks": [
      crashing('Get "https://192.0.2.9:6443/version": x509: certificate is valid for 10.43.0.1, not 192.0.2.9', {
        overrides: { k8sServiceHost: "192.0.2.9" },
      }),
      "does not name 192.0.2.9",
      { mentions: "tls-san", sets: ["k8sServiceHost"] },
    ],
    "a name that another certificate lacks": [
      crashing('Get "https://a.example.test/ping": x509: certificate is valid for ingress.local, not a.example.test'),
      "does not name a.example.test",
      { omits: "tls-san" },
    ],
    "cluster DNS": [
      [crashing("lookup db on 10.43.0.10:53: read udp 10.42.0.5:1->10.43.0.10:53: i/o timeout"), coreDns(false)],
      "DNS does not answer",
      { blockedBy: "coredns" },
    ],
    "a name from /etc/hosts": [
      crashing("ERROR: Could not resolve host: rancher.example.test"),
      "rancher.example.test does not resolve",
      { mentions: '"tool":"hosts"' },
    ],
    "a Service in another namespace": [
      [crashing("lookup db.apps.svc: no such host", { overrides: { database: "db.apps.svc" } }), service],
      "does not resolve",
      { mentions: "db.kube-system.svc", sets: ["database"] },
    ],
  },
  silent: {
    "a lease given up at a probe's kill": [
      troubled(killedAfter(30, 143), {
        container: { livenessProbe: { tcpSocket: { port: 80 } } },
        log: "failed to renew lease kube-system/lock: timed out",
      }),
      "killed-by-probe",
    ],
    "words where Java names the host": [
      crashing("java.net.UnknownHostException: No address associated with hostname"),
      "crash-loop",
    ],
    "its own port": [crashing("dial tcp 127.0.0.1:8080: connect: connection refused"), "crash-loop"],
  },
});
