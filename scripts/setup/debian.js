import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";
import { CACHE, run, say } from "./shell.js";
import { debianMirror } from "./sources.js";

/**
 * Unpacks a package of Debian sid into the cache, with its own libraries. The system is not changed.
 * @param {string} name of the package
 * @param {string} [command] its program
 * @returns {string | undefined} a script that starts it, or nothing on a machine without a Debian mirror
 */
export function programOfSid(name, command = name) {
  const folder = join(CACHE, `sid-${name}`);
  const [launcher, root, work] = [name, "root", "apt"].map((each) => join(folder, each));
  if (existsSync(launcher)) return launcher;
  const mirror = debianMirror();
  if (!mirror) return undefined;
  say(`unpacking ${name} of Debian sid into ${folder}`);
  for (const each of ["parts", "lists/partial", "archives/partial"])
    mkdirSync(join(work, each), { recursive: true });
  writeFileSync(join(work, "status"), "");
  writeFileSync(
    join(work, "sources.list"),
    `deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror} sid main\n`,
  );
  const options = Object.entries({
    "Dir::Etc::sourcelist": join(work, "sources.list"),
    "Dir::Etc::sourceparts": join(work, "parts"),
    "Dir::State::lists": join(work, "lists"),
    "Dir::State::status": join(work, "status"),
    "Dir::Cache": work,
    "APT::Sandbox::User": "root",
  }).flatMap(([key, value]) => ["-o", `${key}=${value}`]);
  run("apt-get", [...options, "update"], { quiet: true });
  run("apt-get", [...options, "install", "--download-only", "--no-install-recommends", "-y", name], {
    quiet: true,
  });
  for (const file of readdirSync(join(work, "archives")).filter((each) => each.endsWith(".deb")))
    run("dpkg-deb", ["-x", join(work, "archives", file), root], { quiet: true });
  rmSync(work, { recursive: true });

  const libraries = join(root, "usr/lib", `${machine()}-linux-gnu`);
  const loader = join(libraries, readdirSync(libraries).find((each) => each.startsWith("ld-linux")) ?? "");
  const program = ["usr/bin", "usr/sbin"].map((each) => join(root, each, command)).find(existsSync);
  writeFileSync(launcher, `#!/bin/sh\nexec "${loader}" --library-path "${libraries}" "${program}" "$@"\n`, {
    mode: 0o755,
  });
  return launcher;
}
