import { expect, test } from "vitest";
import { parseCorefile } from "./corefile";

test.each([
  ".:53 {\n errors # }\n forward . 1.1.1.1\n}\nimport x/*.server",
  "a.test,\nb.test:53\n{\n whoami\n}\n.:5353 {\n}\n. {\n}",
  '(common) {\n errors\n}\n. {\n import common\n template IN A {\n  answer "{{ .Name }} 60 IN A 1.1.1.1"\n }\n}',
  ". {\n bind 10.0.0.1\n}\n. {\n bind 10.0.0.2\n}\n10.0.0.0/8 {\n}",
  ". {\n hosts /f {\n  ttl 60\n  ::1 a\n  fallthrough\n }\n}",
])("accepts %j", (text) => expect(parseCorefile(text).problems).toEqual([]));

test.each([
  [". {\n errors\n", 1, "never closed"],
  [". {\n}\n}", 3, "closes no block"],
  [".:53 {\n}\ndns://. {\n}", 3, "served twice"],
  [". {\n hosts\n hosts\n}", 3, "only once"],
  [". {\n 10.0.0.1 a\n}", 2, "plugin's name"],
  [". {\n hosts {\n  repo.test 10.0.0.1\n }\n}", 3, "start with an address"],
  [". {\n forward .\n}", 2, "needs a zone"],
  ["a.test:port {\n}", 1, "not a zone"],
])("refuses %j", (text, line, words) => {
  expect(parseCorefile(text).problems).toEqual([{ line, message: expect.stringContaining(words) }]);
});
