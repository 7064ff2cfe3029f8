import { chart, created, POD, run, testRule, unready } from "@/fixtures";
import { imageNameInvalid } from "./image-name-invalid";

testRule(imageNameInvalid, {
  fires: {
    "a placeholder": [
      run(chart({ jobImage: "{{ IMAGE }}" }), POD.waiting("InvalidImageName")),
      '"{{ IMAGE }}" is not an image name',
    ],
    "a URL, before any pod": [chart({ jobImage: "https://registry.example.test/helm:v1" }), "not an image name"],
    capitals: [chart({ jobImage: "rancher/Klipper-Helm:v1" }), "not an image name"],
  },
  silent: {
    "an IPv6 registry": [chart({ jobImage: "[fd00::1]:5000/helm:v1" }, created(0)), "working"],
    "a workload's image": [unready("Deployment", POD.waiting("InvalidImageName")), "workload-unready"],
  },
});
