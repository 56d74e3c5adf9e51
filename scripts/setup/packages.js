import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CACHE, ROOT, SetupError, run, say, which } from "./shell.js";

/** Installs the npm packages, unless each is there at the version that package.json pins. */
export function ensureNpmPackages() {
  const manifest = (/** @type {string} */ folder) => {
    const path = join(ROOT, folder, "package.json");
    return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
  };
  const pinned = Object.entries(manifest(".").devDependencies);
  if (pinned.every(([name, version]) => manifest(`node_modules/${name}`).version === version)) return;
  say("installing the npm packages");
  run("npm", ["install", "--include=dev", "--ignore-scripts", "--no-save"], { quiet: true });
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
