import { chart, failing, failingRepo, GET_INDEX, OCI, oldCrd, pulling, testRule } from "@/fixtures";
import { repoPlainHttp } from "./repo-plain-http";

const HTTP = "http: server gave HTTP response to HTTPS client";
const registry = failing(
  `failed to perform "FetchReference" on source: Get "https://registry.example.test/v2/": ${HTTP}`,
  chart(OCI),
);

testRule(repoPlainHttp, {
  fires: {
    "an OCI registry": [registry, "registry.example.test speaks HTTP", { fixes: ["plainHTTP"] }],
    "a controller without plainHTTP": [[registry, oldCrd("chart")], "speaks HTTP", { fixes: ["chartContent"] }],
    "a repository": [failingRepo(`${GET_INDEX} ${HTTP}`), "speaks HTTP", { fixes: ["http"] }],
    "an archive on another host": [
      failing('Get "https://files.example.test/web.tgz": http: server gave HTTP response to HTTPS client'),
      "files.example.test speaks HTTP",
      { fixes: ["chartContent"] },
    ],
  },
  silent: { "the job image's registry": [pulling(HTTP), "image-registry-plain-http"] },
});
