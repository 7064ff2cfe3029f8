import { type Scene, addon, chart, created, installed, named, ofAddon, testRule } from "@/e2e/support/diagnose";
import { objectContested } from "./object-contested";

const file = (name: string, minutes = 30): Scene => addon(name, ["HelmChart"], created(minutes));
const takenBy = (owner: string): Scene => installed(chart({}, ofAddon(owner), { metadata: { generation: 2 } }));

testRule(objectContested, {
  fires: {
    "a second file named after the chart": [
      [takenBy("web"), file("web"), file("web-custom")],
      "Both web.yaml and web-custom.yaml",
    ],
    "a later file that took it from the one that made it": [
      [takenBy("tuning"), file("tuning", 26), file("apps")],
      "Both tuning.yaml and apps.yaml",
    ],
  },
  silent: {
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
