import { chart, failing, failingRepo, GET_INDEX, OCI, POD, run, testRule, traced } from "@/fixtures";
import { repoUnreachable } from "./repo-unreachable";

const REFUSED = `${GET_INDEX} dial tcp 192.0.2.1:443: connect: connection refused`;
const UPDATE = `...Unable to get an update from the "web" chart repository (https://charts.example.test):\n\t${REFUSED}`;

testRule(repoUnreachable, {
  fires: {
    "an unknown name": [
      failingRepo(`${GET_INDEX} dial tcp: lookup charts.example.test on 10.43.0.10:53: no such host`),
      "charts.example.test does not resolve",
      { fixes: ["host", "source", "chartContent"] },
    ],
    "a closed port": [failingRepo(REFUSED), "cannot connect to charts.example.test"],
    "an archive on another host": [
      failing('Get "https://files.example.test/web-1.0.0.tgz": dial tcp 192.0.2.2:443: i/o timeout'),
      "cannot connect to files.example.test",
    ],
    "an archive under an unknown name": [
      failing('Get "https://files.example.test/web-1.0.0.tgz": dial tcp: lookup files.example.test: no such host'),
      "a download from files.example.test",
      { fixes: ["host", "source", "chartContent"] },
    ],
    "a failed handshake": [failingRepo(`${GET_INDEX} remote error: tls: handshake failure`), "cannot connect"],
    "a proxy's refusal": [failingRepo(`${GET_INDEX} Forbidden`), "The proxy"],
    "a proxy whose own name is unknown": [
      failingRepo(`${GET_INDEX} proxyconnect tcp: dial tcp: lookup proxy.test on 10.43.0.10:53: no such host`),
      "The proxy",
    ],
    "a server error": [
      failingRepo("failed to fetch https://charts.example.test/index.yaml : 503 Service Unavailable"),
      "answers with the error 503",
    ],
    "an OCI registry": [
      failing(
        'failed to perform "FetchReference" on source: Get "https://registry.example.test/v2/": dial tcp [2001:db8::1]:443: i/o timeout',
        chart(OCI),
      ),
      "registry.example.test",
    ],
    "an update whose output comes after the error": [
      run(
        chart(),
        POD.crashing(),
        `${traced("Error: failed to update the following repositories: [https://charts.example.test]")}${UPDATE}`,
      ),
      "cannot connect",
    ],
    "a login with a slash": [
      failingRepo(REFUSED, chart({ repo: "https://bot:a/b@charts.example.test" })),
      "cannot connect to charts.example.test",
    ],
  },
  silent: {
    "a chart's own words": [
      failing("execution error at (web/templates/a.yaml:1:3): dial tcp: connection refused"),
      "template-error",
    ],
    "a webhook": [
      failing(
        'failed calling webhook "a.test": Post "https://a.b.svc:443/": dial tcp 10.43.0.9:443: connect: connection refused',
      ),
      "webhook-unreachable",
    ],
  },
});
