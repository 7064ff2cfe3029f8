import { expect, test } from "vitest";
import { inferredImagesIn } from "./inferred-images";

const DIGEST = `sha256:${"a".repeat(64)}`;

test.each([
  ['- --engine-image\n- "site/engine:v1.9.0"', "site/engine:v1.9.0"],
  ["- --config-reloader=r.test:5000/site/reloader:v0.80", "r.test:5000/site/reloader:v0.80"],
  ["- name: HELPER_IMAGE\n  value: busybox:stable", "busybox:stable"],
  ["- name: RELATED_IMAGE_AGENT\n  value: site/agent:8", "site/agent:8"],
  ["value: |\n  3.9.0=r.test/kafka:0.45.0-kafka-3.9.0", "r.test/kafka:0.45.0-kafka-3.9.0"],
  [`settings: '{"proxy": "r.test/proxy:v2@${DIGEST}"}'`, `r.test/proxy:v2@${DIGEST}`],
])("finds the image in %j", (text, image) => expect(inferredImagesIn(`kind: Deployment\n${text}\n`)).toEqual([image]));

test.each([
  "- --server=db.apps.svc:5432",
  "- --backend=apps/web:8080",
  "url: https://r.test/site/web:1.0",
  "path: /var/lib/web:1.0",
  "- name: LOGIN\n  value: corp/bob:Hunter2",
  "- name: IMAGE_CACHE\n  value: redis:6379",
  "# image: site/old:1.0",
])("finds none in %j", (text) => expect(inferredImagesIn(`kind: Deployment\n${text}\n`)).toEqual([]));

test.each(["Secret", "CustomResourceDefinition"])("does not read a %s", (kind) => {
  expect(inferredImagesIn(`kind: ${kind}\nimage: site/web:1.0\n`)).toEqual([]);
});
