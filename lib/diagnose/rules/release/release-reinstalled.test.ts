import { type Scene, chart, installed, JOB, POD, podOf, run, testRule } from "@/e2e/support/diagnose";
import { releaseReinstalled } from "./release-reinstalled";

const ending = (message: string): Scene => [installed(), podOf(JOB, POD.done(message))];

testRule(releaseReinstalled, {
  fires: {
    "a reinstall": [
      ending("Uninstalling failed helm chart\nInstalling helm chart"),
      "uninstalled it",
      { fixes: ["safer-policy"] },
    ],
    "an old image's wording": [ending("Uninstalling failed helm_v3 chart\nInstalling helm_v3 chart"), "uninstalled it"],
  },
  silent: {
    "an upgrade": [ending("Upgrading helm chart"), "healthy"],
    "a reinstall that failed again": [
      run(chart(), POD.crashing({ message: "Uninstalling failed helm chart" })),
      "helm-failed",
    ],
  },
});
