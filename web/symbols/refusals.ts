/** Why a file that was given for an image is not used. */
import type { InputError } from "../base/input-error.ts";
import type { FileRef, Folder } from "../io/host.ts";
import type { Recording } from "../perf/recording.ts";
import type { Refused } from "./binary-folder.ts";
import type { ElfFile } from "./elf-files.ts";
import { Machine } from "./made-elf.ts";

/** By ELF's `e_machine`. */
const ARCHITECTURES: Record<number, string | undefined> = {
  3: "x86",
  8: "MIPS",
  21: "PowerPC",
  22: "s390",
  [Machine.ARM]: "32-bit Arm",
  62: "x86-64",
  [Machine.AARCH64]: "AArch64",
  243: "RISC-V",
  258: "LoongArch",
};

export function ofAnotherBuild({ file, buildId }: ElfFile): Refused {
  return { name: file.name, buildId, file };
}

export function ofAnotherArchitecture({ file, machine }: ElfFile, recording: Recording): Refused {
  const cause = `is for ${ARCHITECTURES[machine] ?? "another architecture"}, but this capture is of ${recording.machine.architecture ?? "aarch64"}`;
  return {
    name: file.name,
    file,
    problem: { cause, fix: "Add the binary of the machine that was recorded." },
  };
}

export function truncated(file: FileRef): Refused {
  const fix = "Copy it again, and compare its size and checksum with the original's.";
  return { name: file.name, file, problem: { cause: "is cut short", fix } };
}

export function unreadable(file: FileRef, error: InputError): Refused {
  const cause = `cannot be read (${error.message.replace(/^Cannot read .*?: |\.$/g, "")})`;
  return { name: file.name, problem: { cause, fix: "Make it readable, or add a copy that is." } };
}

export function unsearchable({ name, problem }: Folder): Refused {
  const fix =
    "Log in to the server in another tab and reload this page, or download the binaries and drop them here.";
  return { name, problem: { cause: `cannot be searched (${problem?.replace(/\.$/, "")})`, fix } };
}
