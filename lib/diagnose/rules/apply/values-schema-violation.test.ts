import { type Scene, chart, failing, node, testRule } from "@/fixtures";
import { valuesSchemaViolation } from "./values-schema-violation";

const violating = (line: string, owner = chart()): Scene =>
  failing(`values don't meet the specifications of the schema(s) in the following chart(s):\nweb:\n- ${line}`, owner);

testRule(valuesSchemaViolation, {
  fires: {
    "RKE2's own values under global": [
      [
        failing(
          "values don't meet the specifications of the schema(s) in the following chart(s):\nweb:\n- global: Additional property clusterDomain is not allowed",
          chart({ set: { "global.clusterDomain": "cluster.local" } }),
        ),
        node("server-1", [], { status: { nodeInfo: { kubeletVersion: "v1.34.3+rke2r1" } } }),
      ],
      "global.clusterDomain",
      { mentions: "inject-cluster-config", fixes: [] },
    ],
    "a wrong type": [
      violating("at '/image/tag': got number, want string", chart({ set: { "image.tag": 1 } })),
      "image.tag: got number",
      { mentions: "HelmChart set" },
    ],
    "the older validator": [
      violating("image.tag: Invalid type. Expected: string, given: integer"),
      "refuses image.tag: Invalid type",
    ],
    "a missing key": [violating("at '': missing property 'host'"), "refuses host"],
    "an extra key": [
      violating("at '/a': additional properties 'b' not allowed", chart({ valuesContent: "a: {b: 1}" })),
      "a.b",
      { fixes: ["remove-value"] },
    ],
  },
  silent: {
    "an object's schema": [failing('error validating "": error validating data: kind not set'), "resource-invalid"],
  },
});
