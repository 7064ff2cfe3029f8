import { archive, chart, created, declaring, edited, inline, installed, named, testRule, UNMANAGED } from "@/fixtures";
import { chartSourceMissing } from "./chart-source-missing";

const NONE = { repo: null, chart: null };

testRule(chartSourceMissing, {
  fires: {
    "a chart made a moment ago": [chart(NONE, created(0)), "neither chart nor chartContent"],
    "a repo alone": [chart({ chart: null }), "neither"],
    "a dropped key": [
      chart({ chart: null }, declaring({ chartName: "web" })),
      "unknown key chartName",
      { mentions: "Did you mean chart?" },
    ],
    "values meant for another chart": [
      [chart({ ...NONE, valuesContent: "a: 1" }), named("rke2-web")],
      "neither",
      { fixes: ["make-config", "source", "chartContent"] },
    ],
    "a source removed after the install": [[installed(), chart(NONE, edited(1))], "neither"],
  },
  silent: {
    "inline content": [installed(chart(inline(archive("web")))), "healthy"],
    "an unmanaged chart": [chart(NONE, UNMANAGED), "chart-unmanaged"],
  },
});
