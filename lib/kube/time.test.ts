import { describe, expect, it } from "vitest";
import { formatAge, parseDuration } from "./time";

describe("time", () => {
  it.each([
    ["1h30m", 5_400_000],
    ["1.5s", 1500],
    ["500ms", 500],
    ["0", 0],
    ["5", undefined],
    ["1d", undefined],
    ["", undefined],
  ])("parses the duration %j", (text, milliseconds) => {
    expect(parseDuration(text)).toBe(milliseconds);
  });

  it.each([
    [-5, "0s"],
    [119_000, "1m"],
    [47 * 3_600_000, "47h"],
    [48 * 3_600_000, "2d"],
  ])("shows the age %i", (age, text) => {
    expect(formatAge(age)).toBe(text);
  });
});
