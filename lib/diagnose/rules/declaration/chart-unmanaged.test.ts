import { annotated, chart, failing, installed, testRule, UNMANAGED } from "@/fixtures";
import { chartUnmanaged } from "./chart-unmanaged";

testRule(chartUnmanaged, {
  fires: {
    'the value "false"': [chart({}, UNMANAGED), "unmanaged", { fixes: ["manage"] }],
    "a Job left from before": [failing("boom", chart({}, UNMANAGED)), "unmanaged"],
  },
  silent: {
    "the controller's own claim": [
      installed(chart({}, annotated({ "helmcharts.cattle.io/managed-by": "helm-controller" }))),
      "healthy",
    ],
  },
});
