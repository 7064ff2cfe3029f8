import { chart, failing, failingRepo, GET_INDEX, OCI, testRule } from "@/fixtures";
import { repoUntrusted } from "./repo-untrusted";

const X509 = "tls: failed to verify certificate: x509:";

testRule(repoUntrusted, {
  fires: {
    "a private CA": [
      failingRepo(`${GET_INDEX} ${X509} certificate signed by unknown authority`),
      "does not trust",
      { fixes: ["repoCA"] },
    ],
    "an OCI registry": [
      failing(
        `Get "https://registry.example.test/v2/charts/web/tags/list": ${X509} certificate signed by unknown authority`,
        chart(OCI),
      ),
      "registry.example.test",
    ],
    "another name": [
      failingRepo(`${GET_INDEX} ${X509} certificate is valid for a.test, not charts.example.test`),
      "another name",
      { fixes: ["source"] },
    ],
    "an expired certificate": [
      failingRepo(`${GET_INDEX} x509: certificate has expired or is not yet valid`),
      "has expired",
    ],
    "an archive on another host": [
      failing('Get "https://files.example.test/web.tgz": x509: certificate signed by unknown authority'),
      "certificate of files.example.test",
    ],
  },
  silent: {
    "a webhook's certificate": [
      failing(
        `failed calling webhook "a.test": Post "https://a.b.svc:443/": ${X509} certificate signed by unknown authority`,
      ),
      "webhook-unreachable",
    ],
  },
});
