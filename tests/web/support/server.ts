// Starts Sightline's own web server, `sightline open`, for a test.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { CLI } from "./cli.ts";

/** Runs `sightline open` on a free port, and returns the `url` that it prints and a function to `stop` it. */
export async function startServer(...args) {
  const child = spawn(process.execPath, [CLI, "open", ...args, "--port", "0", "--no-browser"], {
    stdio: ["ignore", "pipe", "ignore"],
    env: { ...process.env, DEBUGINFOD_URLS: "" },
  });
  for await (const url of createInterface(child.stdout)) return { url, stop: () => child.kill() };
  throw new Error("sightline open printed no URL");
}
