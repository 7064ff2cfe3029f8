import { chart, condition, installed, POD, run, testRule } from "@/fixtures";
import { helmVersionUnsupported } from "./helm-version-unsupported";

testRule(helmVersionUnsupported, {
  fires: {
    "a controller that refuses it": [chart({ helmVersion: "v2" }, condition("Failed", "True")), "helmVersion is v2"],
    "an old controller that leaves it to the image": [
      run(chart({ helmVersion: "v2" }), POD.crashing({ exitCode: 64 })),
      "v2",
    ],
    v4: [chart({ helmVersion: "v4" }), "v4"],
  },
  silent: {
    v3: [installed(chart({ helmVersion: "v3" })), "healthy"],
    "a value that an old controller let through": [installed(chart({ helmVersion: "3" })), "healthy"],
  },
});
