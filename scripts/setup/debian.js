// Gets programs from Debian: into the system with apt, or from Debian sid (unstable) into the cache, for the
// few programs of which the tests need a newer version than a stable release has.

import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";
import { CACHE, installOnce } from "./cache.js";
import { log, readOutput, run, SetupError, which } from "./shell.js";

/** @returns {string | undefined} The URL of the Debian mirror that apt is configured with, with its final slash. */
export function findDebianMirror() {
  const args = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Identifier: Packages"];
  const urls = readOutput("apt-get", args).split("\n");
  return urls.find((url) => /^https?:.*\/debian\/$/.test(url));
}

/**
 * Only root gets system packages, as in a container. Nobody is asked for a password.
 * @returns {boolean}
 */
export function canUseApt() {
  return process.getuid?.() === 0 && which("apt-get") !== undefined;
}

let arePackageListsFresh = false;

/** @returns {void} */
function refreshPackageLists() {
  if (arePackageListsFresh) return;
  arePackageListsFresh = true;
  try {
    run("apt-get", ["update"], { quiet: true });
  } catch {
    log("apt could not refresh every source; trying with the lists that it has");
  }
}

/**
 * Installs packages into the system. It leaves out any package that this release of the system does not have.
 * @param {string[]} packages
 * @returns {void}
 */
export function aptInstall(packages) {
  refreshPackageLists();
  const policies = readOutput("apt-cache", ["policy", ...packages], { LC_ALL: "C" });
  const withCandidate = policies.matchAll(/^(\S+):\n +Installed: .*\n +Candidate: \d/gm);
  const available = Array.from(withCandidate, (match) => match[1]).filter((name) => packages.includes(name));
  if (available.length === 0) return;

  log(`installing ${available.join(", ")} with apt`);
  const args = ["install", "-y", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=600", ...available];
  run("apt-get", args, { quiet: true, env: { DEBIAN_FRONTEND: "noninteractive" } });
}

/**
 * Downloads a package of Debian sid and all that it depends on, with an apt state that is separate from the
 * system's.
 * @param {string} packageName
 * @param {string} aptFolder It receives that state.
 * @returns {string[]} The paths of the .deb files.
 */
function downloadFromSid(packageName, aptFolder) {
  const mirror = findDebianMirror();
  if (!mirror)
    throw new SetupError(`cannot get ${packageName} of Debian sid, because apt has no Debian mirror.`);

  for (const subfolder of ["parts", "lists/partial", "archives/partial"]) {
    mkdirSync(join(aptFolder, subfolder), { recursive: true });
  }
  // An empty status file says that nothing is installed, so that apt downloads even the C library.
  writeFileSync(join(aptFolder, "status"), "");
  const keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
  writeFileSync(join(aptFolder, "sources.list"), `deb [signed-by=${keyring}] ${mirror} sid main\n`);

  const settings = {
    "Dir::Etc::sourcelist": join(aptFolder, "sources.list"),
    "Dir::Etc::sourceparts": join(aptFolder, "parts"),
    "Dir::State::lists": join(aptFolder, "lists"),
    "Dir::State::status": join(aptFolder, "status"),
    "Dir::Cache": aptFolder,
    "APT::Sandbox::User": "root",
  };
  const options = Object.entries(settings).flatMap(([key, value]) => ["-o", `${key}=${value}`]);
  const download = ["install", "--download-only", "--no-install-recommends", "-y", packageName];
  run("apt-get", [...options, "update"], { quiet: true });
  run("apt-get", [...options, ...download], { quiet: true });

  const archives = join(aptFolder, "archives");
  return readdirSync(archives)
    .filter((name) => name.endsWith(".deb"))
    .map((name) => join(archives, name));
}

/**
 * @param {string} root The folder into which the packages were unpacked.
 * @param {string} program
 * @returns {string} A shell script that starts the program with the dynamic loader and the libraries under `root`.
 */
function launcherScript(root, program) {
  const libraries = join(root, "usr/lib", `${machine()}-linux-gnu`);
  const loader = readdirSync(libraries).find((name) => name.startsWith("ld-linux"));
  const path = ["usr/bin", "usr/sbin"].map((folder) => join(root, folder, program)).find(existsSync);
  if (!loader || !path) throw new SetupError(`${root} lacks ${program} or its dynamic loader.`);
  return `#!/bin/sh\nexec "${join(libraries, loader)}" --library-path "${libraries}" "${path}" "$@"\n`;
}

/**
 * Unpacks a package of Debian sid into the cache, with its own libraries. The system is not changed.
 * @param {string} packageName
 * @param {string} [program] The package's program, if its name is not the package's.
 * @returns {string} The path of a script that starts the program.
 */
export function unpackFromDebianSid(packageName, program = packageName) {
  const folder = join(CACHE, `sid-${packageName}`);
  const launcher = join(folder, program);
  installOnce(folder, () => {
    log(`unpacking ${packageName} of Debian sid into ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    const root = join(folder, "root");
    const aptFolder = join(folder, "apt");
    for (const archive of downloadFromSid(packageName, aptFolder)) {
      run("dpkg-deb", ["-x", archive, root], { quiet: true });
    }
    rmSync(aptFolder, { recursive: true });
    writeFileSync(launcher, launcherScript(root, program), { mode: 0o755 });
  });
  return launcher;
}
