import { chart, installed, JOB_IMAGE, testRule } from "@/fixtures";
import { jobImagePinned } from "./job-image-pinned";

testRule(jobImagePinned, {
  fires: {
    "a version": [installed(chart({ jobImage: JOB_IMAGE })), "at v0.13.3", { fixes: ["default-image"] }],
    "a digest": [installed(chart({ jobImage: `example.test/helm@sha256:${"a".repeat(64)}` })), "one digest"],
  },
  silent: {
    "no jobImage": [installed(), "healthy"],
    "a tag that moves": [installed(chart({ jobImage: "example.test/helm:latest" })), "healthy"],
  },
});
