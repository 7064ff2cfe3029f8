import { chart, failing, OCI, node, testRule } from "@/fixtures";
import { chartNotFound } from "./chart-not-found";

const notServed = failing(
  "failed to fetch https://10.43.0.1:443/static/charts/traefik-10.tgz : 404 Not Found",
  chart({ repo: null, chart: "https://%{KUBERNETES_API}%/static/charts/traefik-10.tgz" }),
);

testRule(chartNotFound, {
  fires: {
    "a copy of an old packaged file": [
      notServed,
      "static folder has no chart traefik-10.tgz",
      { mentions: "another k3s release" },
    ],
    "the static folder on RKE2": [
      [notServed, node("server-1", [], { status: { nodeInfo: { kubeletVersion: "v1.34.3+rke2r1" } } })],
      "RKE2's API server does not serve",
    ],
    "a name that the index lacks": [
      failing(`chart "web" matching 1.0.0 not found in web index. (try 'helm repo update'): no chart name found`),
      "charts.example.test has no chart web",
    ],
    "a bare name, before any run": [chart({ repo: null }), "No repo says where"],
    "a repository's local alias": [
      failing("repo team not found", chart({ repo: null, chart: "team/web" })),
      "No repo says where",
    ],
    "a repository's local alias beside repo": [
      failing(
        `chart "team/web" matching 1.0.0 not found in web index. (try 'helm repo update'): no chart name found`,
        chart({ chart: "team/web" }),
      ),
      "starts with team/",
    ],
    "a packaged chart that is gone": [
      failing(
        "failed to fetch https://10.43.0.1:443/static/web.tgz : 404 Not Found",
        chart({ repo: null, chart: "https://%{KUBERNETES_API}%/static/web.tgz" }),
      ),
      "static folder has no chart web.tgz",
    ],
    "an OCI name": [
      failing(
        'GET "https://registry.example.test/v2/charts/web/tags/list": response status code 404: Not Found',
        chart(OCI),
      ),
      "has no chart web",
    ],
  },
  silent: {
    "a name with a slash that Helm has not looked for yet": [chart({ chart: "team/web" }), "controller-absent"],
    "a missing namespace": [failing('create: failed to create: namespaces "apps" not found'), "namespace-missing"],
  },
});
