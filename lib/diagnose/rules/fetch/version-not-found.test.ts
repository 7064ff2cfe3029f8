import { type Scene, chart, failing, OCI, testRule } from "@/fixtures";
import { versionNotFound } from "./version-not-found";

const notListed = (version: string, reason: string): Scene =>
  failing(
    `chart "web" matching ${version} not found in web index. (try 'helm repo update'): ${reason}`,
    chart({ version }),
  );

testRule(versionNotFound, {
  fires: {
    "a version that the index lacks": [notListed("9.9.9", "no chart version found for web-9.9.9"), "no version 9.9.9"],
    "only pre-releases": [notListed("", "no chart version found for web-"), "no stable version"],
    latest: [notListed("latest", 'improper constraint: "latest"'), "no version latest"],
    "an OCI tag": [
      failing(
        'failed to perform "FetchReference" on source: registry.example.test/charts/web:9.0.0: not found',
        chart({ ...OCI, version: "9.0.0" }),
      ),
      "9.0.0",
      { mentions: "wrong chart path" },
    ],
    "an OCI range": [
      failing("Could not locate a version matching provided version string ^9", chart({ ...OCI, version: "^9" })),
      "^9",
    ],
  },
  silent: { "a wrong name with a version": [notListed("1.0.0", "no chart name found"), "chart-not-found"] },
});
