import { backingOff, installed, JOB_IMAGE, POD, pulling, testRule, unready } from "@/fixtures";
import { imageNotFound } from "./image-not-found";

testRule(imageNotFound, {
  fires: {
    "containerd's wording": [pulling(`${JOB_IMAGE}: not found`), `has no image ${JOB_IMAGE}`],
    "a 404 at a path with misleading words": [
      pulling(
        "unexpected status from HEAD request to https://registry.example.test/v2/forbidden/manifests/1.401: 404 Not Found",
      ),
      "has no image",
    ],
    "another CPU only": [pulling("no match for platform in manifest: not found"), "has no image"],
    "a reason left in an Event": [backingOff(`${JOB_IMAGE}: not found`), "has no image"],
  },
  silent: {
    "a workload's image": [unready("Deployment", POD.waiting("ErrImagePull", "not found")), "workload-unready"],
    "a pull that has since worked": [[backingOff("not found"), installed()], "healthy"],
  },
});
