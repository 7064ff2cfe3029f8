import { chart, failing, service, named, ofAddon, testRule } from "@/fixtures";
import { resourceInvalid } from "./resource-invalid";

const HELM_4 = "server-side apply failed for object apps/web /v1, Kind=Service:";

testRule(resourceInvalid, {
  fires: {
    "an address that another Service has": [
      [
        failing(
          'Service "dns" is invalid: spec.clusterIPs: Invalid value: []string{"10.43.0.10"}: failed to allocate IP 10.43.0.10: provided IP is already allocated',
        ),
        service("apps/shop", { spec: { clusterIP: "10.43.0.10" } }),
      ],
      "the Service apps/shop has the address 10.43.0.10",
    ],
    "a node port that another Service has": [
      [
        failing(
          'Service "web" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated',
          chart({ valuesContent: "http: 30080" }),
        ),
        service("apps/shop", { spec: { ports: [{ port: 80, nodePort: 30080 }] } }),
      ],
      "apps/shop has the node port 30080",
      { fixes: ["value"] },
    ],
    "a packaged chart that RKE2 has not given its networks": [
      failing(
        'Service "dns" is invalid: spec.clusterIPs: Invalid value: []string{"10.43.0.10"}: failed to allocate IP 10.43.0.10: the provided IP (10.43.0.10) is not in the valid range. The range of valid IPs is 192.168.128.0/17',
        named("rke2-coredns", {}, ofAddon("rke2-coredns")),
      ),
      "outside the service network",
      { subject: "rke2-coredns", mentions: "global.clusterCIDR" },
    ],
    "Helm 3": [
      failing('1 error occurred:\n\t* Service "web" is invalid: [spec.ports[0].port: Invalid value: 70000]'),
      "Service web: spec.ports[0].port is not valid",
    ],
    "an unknown field in Helm 4": [
      failing(
        `${HELM_4} failed to create typed patch object (apps/web; /v1, Kind=Service): .spec.prots: field not declared in schema`,
      ),
      "Service web: spec.prots",
    ],
    "a wrong type in Helm 3": [
      failing(
        '1 error occurred:\n\t* ConfigMap in version "v1" cannot be handled as a ConfigMap: json: cannot unmarshal number into Go struct field ConfigMap.data of type string',
      ),
      "the chart's ConfigMap: data",
    ],
    "a bad quantity in Helm 4": [
      failing(
        `${HELM_4} failed to convert new object (apps/web; /v1, Kind=Service) to proper version: quantities must match the regular expression`,
      ),
      "Service web",
    ],
    "an empty name": [
      failing(
        'unable to continue with install: could not get information about the resource ConfigMap "" in namespace "apps": resource name may not be empty',
      ),
      "the chart's ConfigMap",
    ],
    "a hook that is not valid": [
      failing(
        'failed pre-install: warning: Hook pre-install web/templates/a.yaml failed: Job.batch "J_3" is invalid: metadata.name: Invalid value',
      ),
      "Job J_3",
    ],
    "a release too large for its record": [
      failing(
        'create: failed to create: Secret "sh.helm.release.v1.web.v1" is invalid: data: Too long: may not be more than 1048576 bytes',
      ),
      "too large",
      { fixes: [] },
    ],
  },
  silent: {
    "an immutable field": [
      failing(
        `${HELM_4} Service "web" is invalid: spec.clusterIPs[0]: Invalid value: ["None"]: may not change once set`,
      ),
      "immutable-field",
    ],
  },
});
