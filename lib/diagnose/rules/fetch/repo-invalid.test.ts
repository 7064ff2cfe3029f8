import { chart, failing, failingRepo, OCI, testRule } from "@/fixtures";
import { repoInvalid } from "./repo-invalid";

testRule(repoInvalid, {
  fires: {
    "a 404": [failingRepo("failed to fetch https://charts.example.test/index.yaml : 404 Not Found"), "no chart index"],
    "a web page": [
      failingRepo("error converting YAML to JSON: yaml: line 2: mapping values are not allowed in this context"),
      "no chart index",
    ],
    "oci:// in repo, before any run": [
      chart({ repo: "oci://registry.example.test/charts" }),
      "belongs in chart",
      { fixes: ["oci", "source"] },
    ],
    "no scheme": [chart({ repo: "charts.example.test" }), "lacks https://"],
    "a web page for an archive": [
      failing(
        "file '/tmp/web.tgz' does not appear to be a gzipped archive; got 'text/html'",
        chart({ repo: null, chart: "https://a.test/web.tgz" }),
      ),
      "no chart archive",
    ],
    "a web page for a registry": [
      failing(
        'failed to perform "FetchReference" on source: GET "https://a.test/v2/": invalid response `Content-Type` header; mime: no media type',
        chart(OCI),
      ),
      "no chart archive",
    ],
  },
  silent: {
    "a 404 for the archive": [
      failing("failed to fetch https://charts.example.test/web-1.0.0.tgz : 404 Not Found"),
      "chart-not-found",
    ],
  },
});
