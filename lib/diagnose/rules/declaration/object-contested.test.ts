import { type Scene, addon, chart, config, created, edited, installed, named, ofAddon, testRule } from "@/fixtures";
import { objectContested } from "./object-contested";

const file = (name: string, minutes = 30): Scene => addon(name, ["HelmChart"], created(minutes));
const takenBy = (owner: string): Scene => installed(chart({}, ofAddon(owner), { metadata: { generation: 2 } }));

const sameSecond = (editedAt: number): Scene => [
  installed(
    chart({ failurePolicy: "reinstall" }, ofAddon("tuning"), edited(editedAt), { metadata: { generation: 2 } }),
  ),
  addon("tuning", ["HelmChart"], edited(30)),
  file("apps"),
];

testRule(objectContested, {
  fires: {
    "two files applied in the same second": [sameSecond(30), "Both tuning.yaml and apps.yaml"],

    "a second file named after the chart": [
      [takenBy("web"), file("web"), file("web-custom")],
      "Both web.yaml and web-custom.yaml",
      { mentions: "remove the HelmChart from web-custom.yaml" },
    ],
    "a second HelmChart for a packaged chart": [
      [takenBy("traefik"), file("traefik"), file("web-custom")],
      "Both traefik.yaml and",
      { mentions: "In web-custom.yaml, change kind: HelmChart to kind: HelmChartConfig" },
    ],
    "the same where there is a config": [
      [takenBy("traefik"), file("traefik"), file("web-custom"), config({})],
      "Both traefik.yaml and",
      { mentions: "to the chart's HelmChartConfig" },
    ],
    "the same while the user's file owns it": [
      [takenBy("tuning"), file("tuning", 26), file("traefik")],
      "Both tuning.yaml and traefik.yaml",
      { mentions: "Do not edit tuning.yaml yet" },
    ],
    "a later file that took it from the one that made it": [
      [takenBy("tuning"), file("tuning", 26), file("apps")],
      "Both tuning.yaml and apps.yaml",
    ],
  },
  silent: {
    "a generation that a later edit raised": [sameSecond(26), "healthy"],

    "two files with a chart each": [
      [takenBy("web"), file("web"), file("web-crd"), named("web-crd", {}, ofAddon("web-crd"))],
      "healthy",
    ],
    "an unrelated file whose chart was deleted": [[takenBy("web"), file("web"), file("apps")], "healthy"],
    "a file that holds the config": [
      [takenBy("web"), file("web"), addon("web-config", ["HelmChartConfig"])],
      "healthy",
    ],
  },
});
