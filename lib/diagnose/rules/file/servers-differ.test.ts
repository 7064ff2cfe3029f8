import { node, testRule } from "@/fixtures";
import { appliedAddon, CONFIG_MAP, servers } from "@/fixtures/servers";
import { serversDiffer } from "./servers-differ";

const scene = (second, first = CONFIG_MAP, distribution = "k3s") => [
  node("server-2"),
  appliedAddon("app", first, distribution),
  servers(
    { distribution, manifests: { "app.yaml": first } },
    { distribution, name: "server-2", manifests: second ? { "app.yaml": second } : {} },
  ),
];
const CHART = "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: web\nspec:\n  chart: oci://a/web\n";

testRule(serversDiffer, {
  subject: "Addon/app",
  fires: {
    "another value": [
      scene(CONFIG_MAP.replace("fast", "slow")),
      "app.yaml differs between server-1 and server-2",
      { mentions: "mode: slow" },
    ],
    "another password, which both copies mask": [
      scene(`${CONFIG_MAP}  password: second-one\n`, `${CONFIG_MAP}  password: first-one\n`),
      "differs",
      { mentions: "the cluster now has that of server-1" },
    ],
  },
  silent: {
    "comments and line ends": [scene(`# copied\r\n${CONFIG_MAP.replaceAll("\n", "\r\n")}`), "healthy"],
    "a file that only one server has": [scene(undefined), "healthy"],
    "what RKE2 writes into a chart": [
      scene(`${CHART}  set:\n    global.clusterDNS: 10.43.0.10\n`, CHART, "rke2"),
      "healthy",
    ],
  },
});
