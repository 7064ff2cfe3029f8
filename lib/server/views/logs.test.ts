import { expect, test } from "vitest";
import { maskText } from "@/lib/redact/text";
import { chunkMasker } from "./logs";

const LOG = [
  "before",
  "-----BEGIN RSA PRIVATE KEY-----",
  "firstsecretline",
  "secondsecretline",
  "-----END RSA PRIVATE KEY-----",
  "after",
];

test.each([1, 2, 3, 4, 5])("a private key is masked when the log arrives cut after line %d", (cut) => {
  const mask = chunkMasker({ text: maskText });
  expect([...mask(LOG.slice(0, cut)), ...mask(LOG.slice(cut))]).toEqual(
    LOG.map((line) => (line.includes("secret") ? "********" : line)),
  );
});
