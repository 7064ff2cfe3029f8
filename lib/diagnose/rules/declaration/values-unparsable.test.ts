import { chart, config, created, edited, failing, installed, testRule } from "@/fixtures";
import { valuesUnparsable } from "./values-unparsable";

const BAD = { valuesContent: "a: 1\nb: [" };

testRule(valuesUnparsable, {
  fires: {
    "bad YAML": [chart(BAD), "HelmChart do not parse at line 2"],
    "a list": [chart({ valuesContent: "- a" }), "line 1", { mentions: "a list" }],
    "the config of a chart": [[chart(), config(BAD)], "HelmChartConfig", { blockedBy: "web" }],
    "the config itself": [[chart(), config(BAD)], "line 2", { subject: "HelmChartConfig/web" }],
    "a bad edit, before the Job is replaced": [installed(chart(BAD, edited(0))), "line 2"],
    "a bad edit of an installed chart's config": [
      [installed(), config(BAD, "web", edited(0))],
      "line 2",
      { subject: "HelmChartConfig/web" },
    ],
    "a values Secret": [
      failing("failed to parse /config/values-0-001-HelmChart-Secret.yaml: error converting YAML to JSON"),
      "a values Secret",
    ],
    "a bad key in set": [
      failing('failed parsing --set data: error parsing index: strconv.Atoi: parsing "x": invalid syntax'),
      "spec.set",
    ],
  },
  silent: {
    "comments only": [chart({ valuesContent: "# nothing\n" }, created(0)), "working"],
    "a config that Helm has read": [[installed(), config(BAD)], "healthy", { subject: "HelmChartConfig/web" }],
    "a repeated key": [chart({ valuesContent: "a: 1\na: 2" }, created(0)), "working"],
    "bad YAML in a template": [
      failing("YAML parse error on web/templates/a.yaml: error converting YAML to JSON"),
      "template-error",
    ],
  },
});
