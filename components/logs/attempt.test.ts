import { attemptsOf } from "@/lib/diagnose/subjects/run";
import { expect, test } from "vitest";
import { logAskedFor } from "./attempt";

const ended = { terminated: { exitCode: 1 } };
const states = { running: { running: {} }, waiting: { waiting: { reason: "CrashLoopBackOff" } } };

test.each([
  ["pod=a&attempt=1", 0, "waiting", { number: 1, previous: false }],
  ["pod=a&attempt=1&previous=true", 0, "waiting", { number: 1, previous: true }],
  ["pod=a&attempt=1", 1, "running", { number: 1, previous: true }],
  ["pod=a&attempt=1", 1, "waiting", { number: 2, previous: false, gone: "attempt" }],
  ["pod=b&attempt=2", 1, "running", { number: 2, previous: false, gone: "pod" }],
  ["pod=a&previous=true", 2, "running", { number: 2, previous: true }],
])("%s after %i restarts, %s", (query, restartCount, state, expected) => {
  const attempts = attemptsOf(
    { metadata: { name: "a" } },
    { name: "helm", restartCount, state: states[state], lastState: ended },
  );
  const { attempt, gone } = logAskedFor({ sources: [{ pod: "a", attempts }] }, new URLSearchParams(query));
  expect({ number: attempt.number, previous: attempt.log.previous, gone }).toEqual(expected);
});
