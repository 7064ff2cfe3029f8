import { expect, test } from "vitest";
import { wantedPage } from "./wanted-page";

const OWN = "http://127.0.0.1:1";

test.each([
  ["/hosts?a=b", `${OWN}/hosts?a=b#L2`],
  ["//other.test/", OWN],
  ["/\\other.test", OWN],
  ["javascript:alert(1)", OWN],
  ["http://[", OWN],
])("after signing in, %s leads to %s", (next, expected) => {
  expect(wantedPage(new URL(`${OWN}/sign-in?next=${encodeURIComponent(next)}#L2`))).toBe(expected);
});
