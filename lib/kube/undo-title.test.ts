import { expect, test } from "vitest";
import { undoTitleOf } from "./undo-title";

test.each([
  ["Edit web", "Undo: Edit web"],
  ["Undo: Edit web", "Redo: Edit web"],
  ["Redo: Edit web", "Undo: Edit web"],
])("taking back %s", (title, expected) => expect(undoTitleOf(title)).toBe(expected));
