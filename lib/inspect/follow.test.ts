import { expect, it, onTestFinished } from "vitest";
import { chart, exited, failing, filesOf, installed, POD, run, sourceOf, traced } from "@/fixtures";
import { prepareToFollow } from "./follow";
import { Inspector } from "./inspector";

const UNPARSABLE = "Error: failed to parse /config/values-0-000-HelmChart-ValuesContent.yaml: error converting YAML";
const [BROKEN, FIXED] = [chart({ valuesContent: "a: [" }), chart({ valuesContent: "a: 1" })];

async function inspect(scene) {
  const inspector = new Inspector(sourceOf(filesOf(scene)));
  onTestFinished(() => inspector.close());
  await inspector.settled();
  return inspector;
}

it.each([
  [
    "the old Job's error, before the controller has replaced it",
    failing(UNPARSABLE, BROKEN),
    failing(UNPARSABLE, FIXED),
  ],
  [
    "one try of a Job that the old values began",
    BROKEN,
    run(FIXED, POD.container("Running", { state: exited(1) }), traced(UNPARSABLE)),
  ],
])("does not end on %s", async (_name, before, after) => {
  expect(await follow(before, after)).toEqual({ state: "stuck", isOver: false });
});

it.each([
  ["another fault in the spec", failing(UNPARSABLE, BROKEN), chart({ valuesContent: "a: 1\nb: [" }), "stuck"],
  ["the old cause, met again by a new Job", BROKEN, failing(UNPARSABLE, FIXED), "stuck"],
  ["a new Job's success", BROKEN, installed(), "healthy"],
])("ends on %s", async (_name, before, after, state) => {
  expect(await follow(before, after)).toEqual({ state, isOver: true });
});

async function follow(before, after) {
  const [first, second] = await Promise.all([inspect(before), inspect(after)]);
  let now = first;
  const inspector = { source: first.source, get: (key) => now.get(key), until: async (condition) => condition() };
  const wait = prepareToFollow(inspector, { kind: "HelmChart", namespace: "kube-system", name: "web" });
  now = second;
  const { judgement, isTimedOut } = await wait({ expectsRun: true });
  return { state: judgement.verdict.state, isOver: !isTimedOut };
}
