import { expect, it } from "vitest";
import { threadPool } from "./threads";

const worker = `
import { parentPort, threadId } from "node:worker_threads";
parentPort.on("message", ({ name, args: [gate] }) => {
  if (name === "crash") throw new Error("crashed");
  if (name === "wait") Atomics.wait(gate, 0, 0);
  const failure = { code: "invalid", message: "No.", cure: "Ask again." };
  parentPort.postMessage(name === "refuse" ? { failure, isQuoted: true } : { result: threadId });
});`;
const run = threadPool(new URL(`data:text/javascript,${encodeURIComponent(worker)}`));

it("answers while another task is still running", async () => {
  const gate = new Int32Array(new SharedArrayBuffer(4));
  const slow = run("wait", [gate]);
  const quick = await run("answer", []);
  Atomics.store(gate, 0, 1);
  Atomics.notify(gate, 0);
  expect(await slow).not.toBe(quick);
});

it("hands on a failure whole", async () => {
  await expect(run("refuse", [])).rejects.toMatchObject({
    name: "Failure",
    code: "invalid",
    advice: { cure: "Ask again." },
    isQuoted: true,
  });
});

it("replaces the threads that die", async () => {
  for (let i = 0; i < 3; i++) await expect(run("crash", [])).rejects.toThrow("crashed");
  expect(await run("answer", [])).toBeTypeOf("number");
});
