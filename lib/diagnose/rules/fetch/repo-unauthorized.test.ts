import { type Scene, chart, failing, failingRepo, GET_INDEX, OCI, testRule } from "@/fixtures";
import { repoUnauthorized } from "./repo-unauthorized";

const registry = (answer: string): Scene =>
  failing(
    `failed to perform "FetchReference" on source: GET "https://registry.example.test/v2/charts/web/manifests/1.0.0": ${answer}`,
    chart(OCI),
  );

testRule(repoUnauthorized, {
  fires: {
    "a 401": [
      failingRepo("failed to fetch https://charts.example.test/index.yaml : 401 Unauthorized"),
      "wants a login",
      { fixes: ["login"] },
    ],
    "a 403 with a login": [
      failingRepo(
        "failed to fetch https://charts.example.test/index.yaml : 403 Forbidden",
        chart({ authSecret: { name: "login" } }),
      ),
      "refuses the chart's login",
    ],
    "a token server that refuses strangers": [
      failing(
        "failed to authorize: failed to fetch anonymous token: unexpected status from GET request to https://registry.example.test/token?scope=pull: 403 Forbidden",
        chart(OCI),
      ),
      "registry.example.test wants a login",
      { fixes: ["login", "source"], mentions: "does not exist" },
    ],
    "a registry with basic auth": [registry("basic credential not found"), "registry.example.test wants a login"],
    "a registry with tokens": [
      registry('GET "https://registry.example.test/token": response status code 401: Unauthorized'),
      "wants a login",
    ],
    "a client certificate": [failingRepo(`${GET_INDEX} remote error: tls: certificate required`), "wants a login"],
    "a chart's URL": [
      failing(
        "failed to fetch https://a.test/web.tgz : 401 Unauthorized",
        chart({ repo: null, chart: "https://a.test/web.tgz" }),
      ),
      "a.test",
      { fixes: ["source", "chartContent"] },
    ],
    "an archive on another host": [
      failing("failed to fetch https://files.example.test/web.tgz : 401 Unauthorized"),
      "files.example.test, where",
      { mentions: "authPassCredentials" },
    ],
  },
  silent: {
    "a 401 in the address": [
      failingRepo("failed to fetch https://charts.example.test:401/unauthorized:/index.yaml : 404 Not Found"),
      "repo-invalid",
    ],
  },
});
