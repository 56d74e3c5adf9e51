import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CACHE, ROOT, SetupError, run, say, which } from "./shell.js";

export function ensureNpmPackages() {
  const wanted = createHash("sha256")
    .update(readFileSync(join(ROOT, "package-lock.json")))
    .digest("hex");
  const stamp = join(ROOT, "node_modules", ".sightline-lock");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  say("installing the npm packages");
  run("npm", ["install", "--include=dev", "--ignore-scripts", "--no-save"], { quiet: true });
  writeFileSync(stamp, wanted);
}

/**
 * @param {string} name the environment's folder in the cache
 * @param {string[]} specs
 * @returns {string | undefined} its `bin` folder, or nothing on a machine without a conda client
 */
export function condaEnvironment(name, specs) {
  const prefix = join(CACHE, name);
  const stamp = join(prefix, ".complete");
  if (!existsSync(stamp)) {
    const client = which("micromamba") ?? which("mamba") ?? which("conda");
    if (!client) return undefined;
    say(`installing ${specs.join(", ")} from conda-forge into ${prefix}`);
    rmSync(prefix, { recursive: true, force: true });
    run(client, ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...specs], {
      quiet: true,
    });
    writeFileSync(stamp, "");
  }
  return join(prefix, "bin");
}

/**
 * Only root gets system packages, as in a container. Nobody is asked for a password.
 * @param {string[]} packages
 * @returns {boolean} whether they were installed
 */
export function aptInstall(packages) {
  if (process.getuid?.() !== 0 || !which("apt-get")) return false;
  say(`installing ${packages.join(", ")} with apt`);
  const options = { quiet: true, env: { DEBIAN_FRONTEND: "noninteractive" } };
  try {
    run("apt-get", ["update"], options);
  } catch {
    say("apt could not refresh every source; trying with the lists that it has");
  }
  run("apt-get", ["install", "-y", "--no-install-recommends", ...packages], options);
  return true;
}

/**
 * Puts a program on PATH for this process and its children.
 * @param {string} program
 * @param {{ apt: string[], conda?: string[] }} packages
 */
export function ensureProgram(program, packages) {
  if (which(program)) return;
  const folder = packages.conda && condaEnvironment(`tool-${program}`, packages.conda);
  if (folder) process.env.PATH = `${process.env.PATH}${delimiter}${folder}`;
  else aptInstall(packages.apt);
  if (!which(program)) {
    throw new SetupError(
      `${program} is missing. Install it (on Debian: apt install ${packages.apt.join(" ")}).`,
    );
  }
}
