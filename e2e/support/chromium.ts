import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium, type LaunchOptions } from "@playwright/test";

/** The headless shell comes first: the whole browser draws its own window for each test, at five times the cost. */
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

function installed(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return [process.env.CHROMIUM_PATH ?? "", ...onPath, chromium.executablePath()].find(existsSync);
}

function run(command: string, ...args: string[]): boolean {
  return (
    spawnSync(command, args, { stdio: ["ignore", 2, 2], env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } })
      .status === 0
  );
}

/** The Chromium on PATH, or else one that this installs: the system's package where we are root, or Playwright's own. */
function findChromium(): string {
  if (!installed() && process.getuid?.() === 0 && run("apt-get", "update"))
    run(
      "apt-get",
      "install",
      "-y",
      "--no-install-recommends",
      "chromium-headless-shell",
      "fonts-liberation",
      "fonts-dejavu-core",
    );
  if (!installed()) run("npx", "playwright", "install", "chromium");
  const path = installed();
  if (!path)
    throw new Error(
      "The browser tests need Chromium. Install it (on Debian: sudo apt-get install chromium), or set CHROMIUM_PATH.",
    );
  return path;
}

export function launchOptions(): LaunchOptions {
  // The browser's own background calls are the only ones that could leave the machine.
  return {
    executablePath: findChromium(),
    args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
  };
}
