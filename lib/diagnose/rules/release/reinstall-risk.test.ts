import { type Scene, archive, chart, CNI_FILES, inline, installed, testRule } from "@/fixtures";
import { reinstallRisk } from "./reinstall-risk";

const holding = (kind: string, { failurePolicy = "reinstall", annotations = "{}" } = {}): Scene =>
  installed(chart({ failurePolicy }), {
    body: { manifest: `apiVersion: a.test/v1\nkind: ${kind}\nmetadata:\n  name: a\n  annotations: ${annotations}` },
  });
const KEEP = { annotations: '{"helm.sh/resource-policy": keep}' };

testRule(reinstallRisk, {
  fires: {
    "a CNI": [installed(chart(inline(archive("web", CNI_FILES)))), "the pod network"],
    "templated CRDs": [holding("CustomResourceDefinition"), "CRDs"],
    "a volume": [holding("PersistentVolumeClaim"), "volumes"],
  },
  silent: {
    "CRDs that an uninstall spares": [
      installed(chart(inline(archive("web", { "crds/a.yaml": "kind: CustomResourceDefinition" })))),
      "healthy",
    ],
    "CRDs that are marked keep": [holding("CustomResourceDefinition", KEEP), "healthy"],
    "a claim that is marked keep": [holding("PersistentVolumeClaim", KEEP), "healthy"],
    "a safer policy": [holding("PersistentVolumeClaim", { failurePolicy: "retry" }), "healthy"],
  },
});
