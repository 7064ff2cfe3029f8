import { archive, chart, created, edited, failing, inline, installed, testRule } from "@/fixtures";
import { chartContentInvalid } from "./chart-content-invalid";

testRule(chartContentInvalid, {
  fires: {
    "text that is not base64": [chart(inline("${CHART}")), "not a packaged chart", { mentions: "not base64" }],
    "base64 of YAML": [chart(inline(btoa("name: web"))), "not a packaged chart", { mentions: "not a gzip" }],
    "a cut-off archive": [
      chart(inline(archive("web").slice(0, 80))),
      "not a packaged chart",
      { mentions: "truncated" },
    ],
    "a Chart.yaml that only Helm refuses": [
      failing("validation: chart.metadata.version is required", chart(inline(archive("web")))),
      "not a packaged chart",
    ],
  },
  silent: {
    "base64 wrapped in lines": [
      chart(inline(archive("web").replace(/.{76}/g, "$&\n")), created(0), edited(0)),
      "working",
    ],
    "content that Helm has accepted": [installed(chart(inline("odd content"))), "healthy"],
  },
});
