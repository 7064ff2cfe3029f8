import { chart, config, declaring, installed, testRule } from "@/fixtures";
import { failurePolicyOverridden } from "./failure-policy-overridden";

const REINSTALL = { failurePolicy: "reinstall" };
const careful = installed(chart({ failurePolicy: "abort" }));

testRule(failurePolicyOverridden, {
  fires: {
    abort: [[careful, config(REINSTALL, "web", declaring({ valuesContent: "" }))], "is abort"],
    retry: [[installed(chart({ failurePolicy: "retry" })), config(REINSTALL)], "is retry"],
  },
  silent: {
    "a config that asks for reinstall": [[careful, config(REINSTALL, "web", declaring(REINSTALL))], "healthy"],
    "a CRD without defaults": [[careful, config({})], "healthy"],
    "two defaults": [[installed(chart(REINSTALL)), config(REINSTALL)], "healthy"],
  },
});
