import { type Scene, archive, failing, inline, installed, named, testRule } from "@/fixtures";
import { crdMissing } from "./crd-missing";

const lacking = (kind: string, version: string): Scene =>
  failing(
    `unable to build kubernetes objects from release manifest: resource mapping not found for name: "a" namespace: "" from "": no matches for kind "${kind}" in version "${version}"\nensure CRDs are installed first`,
  );
const provider = (crd: string): Scene =>
  failing("boom", named("base", inline(archive("base", { "crds/a.yaml": `kind: CustomResourceDefinition\n${crd}` }))));
const widget = lacking("Widget", "example.test/v1");

testRule(crdMissing, {
  fires: {
    "a provider whose chart is misspelt": [
      [lacking("Issuer", "cert-manager.io/v1"), failing("boom", named("cert-manager", { chart: "certmanager" }))],
      "Issuer",
      { blockedBy: "cert-manager" },
    ],

    "no provider": [widget, "no CRD for Widget.example.test"],
    "a group that ends like a built-in one": [lacking("Gateway", "gateway.networking.k8s.io/v1"), "Gateway"],
    "a provider known by its group": [
      [lacking("Issuer", "cert-manager.io/v1"), failing("boom", named("cert-manager"))],
      "Issuer",
      { blockedBy: "cert-manager", fixes: [] },
    ],
    "a provider known by its archive": [
      [widget, provider("spec:\n  group: example.test\n  names:\n    kind: Widget\n")],
      "Widget",
      { blockedBy: "base" },
    ],
    "a CRD in flow style": [
      [widget, provider("spec: {group: example.test, names: {kind: Widget}}")],
      "Widget",
      { blockedBy: "base" },
    ],
    "a provider that is sound": [[lacking("Issuer", "cert-manager.io/v1"), installed(named("cert-manager"))], "Issuer"],
  },
  silent: { "a built-in kind": [lacking("Ingress", "networking.k8s.io/v1beta1"), "api-removed"] },
});
