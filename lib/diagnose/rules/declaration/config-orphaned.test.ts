import { chart, config, failing, named, testRule } from "@/fixtures";
import { configOrphaned } from "./config-orphaned";

testRule(configOrphaned, {
  subject: "HelmChartConfig/web",
  fires: {
    "another namespace": [[chart(), config({}, "default/web")], "kube-system/web was probably meant"],
    "a missing prefix": [[named("rke2-web"), config({})], "rke2-web was probably meant"],
    "nothing like it": [[named("storage"), config({})], "unused", { fixes: [] }],
  },
  silent: {
    "a stuck chart": [[failing("boom"), config({})], "healthy"],
    "charts that cannot be read": [config({}), "unknown", { without: ["HelmChart"] }],
  },
});
