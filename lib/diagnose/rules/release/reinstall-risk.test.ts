import { type Scene, archive, chart, CNI_FILES, inline, installed, testRule } from "@/e2e/support/diagnose";
import { reinstallRisk } from "./reinstall-risk";

const holding = (path: string, kind: string, failurePolicy = "reinstall"): Scene =>
  installed(chart({ ...inline(archive("web", { [path]: `kind: ${kind}` })), failurePolicy }));

testRule(reinstallRisk, {
  fires: {
    "a CNI": [installed(chart(inline(archive("web", CNI_FILES)))), "the pod network"],
    "templated CRDs": [holding("templates/a.yaml", "CustomResourceDefinition"), "CRDs"],
    "a volume": [holding("templates/a.yaml", "PersistentVolumeClaim"), "volumes"],
  },
  silent: {
    "CRDs that an uninstall spares": [holding("crds/a.yaml", "CustomResourceDefinition"), "healthy"],
    "a safer policy": [holding("templates/a.yaml", "PersistentVolumeClaim", "retry"), "healthy"],
  },
});
