import {
  archive,
  inline,
  named,
  type Scene,
  chart,
  coreDns,
  failing,
  failingRepo,
  GET_INDEX,
  LOST,
  OCI,
  POD,
  run,
  testRule,
} from "@/fixtures";
import { clusterDnsDown } from "./cluster-dns-down";

const lookup = (answer: string, owner = chart()): Scene =>
  failingRepo(`${GET_INDEX} dial tcp: lookup charts.example.test${answer}`, owner);
const TIMEOUT = " on 10.43.0.10:53: read udp 10.42.0.3:5678->10.43.0.10:53: i/o timeout";

testRule(clusterDnsDown, {
  fires: {
    "a stuck chart whose DNS label is a template": [
      [
        lookup(TIMEOUT),
        failing("boom", named("dns", inline(archive("rke2-coredns", { "templates/a.yaml": "kind: Deployment" })))),
      ],
      "does not answer",
      { blockedBy: "dns" },
    ],

    "a timeout": [[lookup(TIMEOUT), coreDns(false)], "does not answer", { blockedBy: "coredns" }],
    "a refusal over IPv6": [
      lookup(" on [fd00::a]:53: read udp [fd01::3]:5678->[fd00::a]:53: read: connection refused"),
      "does not answer",
      { mentions: "No CoreDNS pod" },
    ],
    "a timeout that names no server": [
      [lookup(": i/o timeout"), coreDns(true)],
      "does not answer",
      { mentions: "firewall" },
    ],
    "a ready CoreDNS, beside a chart that never installed": [
      [lookup(TIMEOUT), coreDns(true), failing("boom", named("coredns"))],
      "does not answer",
      { mentions: "firewall" },
    ],
    "an OCI chart": [
      failing(
        `failed to perform "FetchReference" on source: Get "https://registry.example.test/v2/": dial tcp: lookup registry.example.test${TIMEOUT}`,
        chart(OCI),
      ),
      "does not answer",
    ],
    "the chart that installs DNS": [
      lookup(TIMEOUT, chart({ chart: "coredns" })),
      "installs cluster DNS",
      { fixes: ["bootstrap"] },
    ],
    "a lost log while CoreDNS is down": [
      [run(chart(), POD.crashing(), LOST), coreDns(false)],
      "does not answer",
      { blockedBy: "coredns" },
    ],
  },
  silent: {
    "no such host": [[lookup(" on 10.43.0.10:53: no such host"), coreDns(false)], "repo-unreachable"],
    "a failure upstream of CoreDNS": [lookup(" on 10.43.0.10:53: server misbehaving"), "repo-unreachable"],
    "a bootstrap pod": [lookup(TIMEOUT, chart({ bootstrap: true })), "repo-unreachable"],
    "a lost log of a chart that needs no name": [
      [run(chart({ repo: "http://192.0.2.1" }), POD.crashing(), LOST), coreDns(false)],
      "helm-failed",
    ],
  },
});
