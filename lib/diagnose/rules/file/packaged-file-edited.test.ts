import { chart, testRule } from "@/fixtures";
import { appliedAddon, CONFIG_MAP, logLine, servers } from "@/fixtures/servers";
import { packagedFileEdited } from "./packaged-file-edited";

const at = (minutes) => ({ text: CONFIG_MAP, minutes });
const k3s = (times, log) => [
  appliedAddon("traefik"),
  servers({
    log,
    manifests: {
      "traefik.yaml": at(times[0]),
      "coredns.yaml": at(times[1]),
      "ccm.yaml": at(times[2]),
      "runtimes.yaml": at(times[3] ?? times[2]),
    },
  }),
];
const CANAL =
  "apiVersion: helm.cattle.io/v1\nkind: HelmChart\nmetadata:\n  name: rke2-canal\nspec:\n  bootstrap: true\n";
const rke2 = (text) => [
  appliedAddon("rke2-canal", text, "rke2"),
  servers({ distribution: "rke2", manifests: { "rke2-canal.yaml": text } }),
];

testRule(packagedFileEdited, {
  subject: "Addon/traefik",
  fires: {
    "a file that is newer than the others": [k3s([10, 90, 90]), "edit of traefik.yaml on server-1", { fixes: [] }],
    "values, which it offers to keep": [
      [k3s([10, 90, 90]), chart({ valuesContent: "replicas: 2\n" }, { metadata: { name: "traefik" } })],
      "overwritten",
      { fixes: ["keep-values"] },
    ],
    "a field that RKE2 never writes": [
      rke2(`${CANAL}  jobImage: mirror.example/klipper-helm:v1\n`),
      "rke2-canal.yaml",
      { subject: "Addon/rke2-canal", mentions: "line 7" },
    ],
  },
  silent: {
    "files of one start": [k3s([89.5, 90, 90]), "healthy"],
    "a file that an older release left behind": [k3s([90, 90, 90, 9000]), "healthy"],
    "files that the last start left alone": [
      k3s([10, 90, 90], [logLine("Starting k3s v1.34.3+k3s1", 10.5)]),
      "healthy",
    ],
    "RKE2's own file": [rke2(CANAL), "healthy", { subject: "Addon/rke2-canal" }],
    "a user's file under that name": [
      rke2(CANAL.replace("HelmChart", "HelmChartConfig").replace("bootstrap: true", "valuesContent: 'a: 1'")),
      "file-name-reserved",
      { subject: "Addon/rke2-canal" },
    ],
  },
});
