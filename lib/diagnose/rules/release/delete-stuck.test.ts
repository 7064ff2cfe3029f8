import { chart, deleted, failing, object, patched, POD, record, run, testRule, UNMANAGED } from "@/fixtures";
import { deleteStuck } from "./delete-stuck";

const leaving = chart({}, deleted(10));

testRule(deleteStuck, {
  fires: {
    "an image that cannot be pulled": [
      run(leaving, POD.waiting("ErrImagePull", "not found")),
      "cannot be uninstalled",
      { outcome: "image-not-found delete-stuck", fixes: ["keep-release", "remove-release"] },
    ],
    "no controller": [leaving, "cannot be uninstalled", { outcome: "controller-absent delete-stuck" }],
    "a namespace that is being deleted": [
      [leaving, object("v1", "Namespace", "/kube-system", deleted(10))],
      "namespace kube-system is being deleted",
    ],
    "an unmanaged chart": [
      patched(leaving, UNMANAGED),
      "cannot be uninstalled",
      { outcome: "delete-stuck chart-unmanaged" },
    ],
    "another tool's finalizer": [
      chart({}, deleted(10, "example.test/hold")),
      "example.test/hold holds it",
      { fixes: [] },
    ],
  },
  silent: {
    "an uninstall under way": [[run(leaving, POD.running(1)), record(1, "uninstalling")], "working"],
    "a failing chart that was deleted just now": [[failing("boom"), chart({}, deleted(0.1))], "working"],
  },
});
