import { expect, test, vi } from "vitest";
import { hintAtServerFiles } from "./server-hint";

test.each([
  [{}, "/etc/rancher/rke2/rke2.yaml", true],
  [{}, "/var/lib/rancher/k3s/agent", false],
  [{ serverFiles: ["local"] }, "/etc/rancher/k3s/k3s.yaml", false],
  [{ snapshot: "saved" }, "/etc/rancher/k3s/k3s.yaml", false],
])("with %j, on a machine that has %s", (target, present, isTold) => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  hintAtServerFiles(target, (path) => path === present);
  const told = write.mock.calls.join();
  write.mockRestore();
  expect(told.includes("--server-files local")).toBe(isTold);
});
