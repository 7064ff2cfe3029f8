import { annotated, chart, installed, testRule } from "@/fixtures";
import { changeUnfinished } from "./change-unfinished";

const marked = (note: unknown) =>
  installed(chart({}, annotated({ "helmcharts.refloat.io/unfinished": JSON.stringify(note) })));
const begun = { title: "Free the release", steps: ["delete Job kube-system/helm-install-web"] };

testRule(changeUnfinished, {
  fires: {
    "a change that a run would finish": [
      marked({ ...begun, finish: { type: "rerun" } }),
      '"Free the release" was begun and not finished',
      { fixes: ["finish", "dismiss"], mentions: "helm-install-web" },
    ],
    "a change that only its author can finish": [
      marked(begun),
      "Free the release",
      { fixes: ["dismiss"], mentions: "Make the same change again" },
    ],
    "a mark that asks for a write of its own choosing": [
      marked({ ...begun, finish: { type: "patch", object: { kind: "HelmChart" }, patch: {} } }),
      "A change",
      { fixes: ["dismiss"] },
    ],
  },
  silent: { "a chart with no mark": [installed(), "healthy"] },
});
