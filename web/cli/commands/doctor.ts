import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { InputError } from "../../base/input-error.ts";
import { printable } from "../../export/text-tables.ts";
import { quietly } from "../../io/node/files.ts";
import { abilitiesOf, type Check, examine } from "../../perf/advice/doctor.ts";
import {
  archiveCommandFor,
  commandFor,
  type Goal,
  GOAL_NAMES,
  GOALS,
  type Wish,
  WITHOUT_PERF_ARCHIVE,
} from "../../perf/advice/recipes.ts";
import { PMUS, readPublished, type Tree } from "../../perf/advice/sysfs.ts";

export interface DoctorOptions {
  sysfs: string;
  goal?: Goal;
  perThread?: boolean;
  allCpus?: boolean;
  kernel?: boolean;
  format: "table" | "json";
}

const TITLES = { spe: "SPE", coresight: "CoreSight", permissions: "Permissions" };
const LARGEST_FILE = 1 << 20;

function treeAt(root: string): Tree {
  const isSmall = (path: string): boolean => statSync(path).isFile() && statSync(path).size <= LARGEST_FILE;
  return {
    read: (path) =>
      quietly(() => (isSmall(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined)),
    list: (path) => quietly(() => readdirSync(join(root, path))),
    target: (path) => quietly(() => basename(readlinkSync(join(root, path)))),
  };
}

/** The folder stands for /sys, or holds it. /proc is beside it. */
function treesAt(folder: string): [sys: Tree, proc: Tree] {
  const sys = treeAt(folder).list("sys") ? join(folder, "sys") : folder;
  if (!treeAt(sys).list(PMUS) && !treeAt(sys).list("devices")) {
    throw new InputError(
      `${folder} is not a sysfs tree: it has no ${PMUS}.`,
      "Run this on the Linux machine that is to record, or name a copy of its /sys with --sysfs.",
    );
  }
  return [treeAt(sys), treeAt(join(sys, "../proc"))];
}

function describe(checks: Check[], subject: Check["subject"], verdict: string): string[] {
  const lines = checks
    .filter((check) => check.subject === subject)
    .flatMap(({ status, message, fix }) => [
      `  ${status.padEnd(8)} ${message}`,
      ...(fix ? [`${" ".repeat(11)}${fix}`] : []),
    ]);
  return lines.length ? [TITLES[subject] + verdict, ...lines, ""] : [];
}

export function doctor(
  workload: string[],
  { sysfs, goal, perThread, allCpus, kernel, format }: DoctorOptions,
): void {
  const published = readPublished(...treesAt(sysfs));
  const can = abilitiesOf(published);
  const scope = perThread ? "thread" : allCpus ? "system" : "program";
  const wishes = (goal ? [goal] : GOAL_NAMES)
    .map((each): Wish => ({ goal: each, scope, kernel, workload }))
    .filter((wish) => commandFor(wish, can));
  const checks = examine(published, wishes);
  const commands = wishes.map((wish) => ({
    goal: wish.goal,
    about: GOALS[wish.goal].about,
    command: commandFor(wish, can),
  }));

  const verdict = (isAble: unknown): string => (isAble ? " can be recorded." : " cannot be recorded.");
  const lines = [
    ...describe(checks, "spe", verdict(can.spe)),
    ...describe(checks, "coresight", verdict(can.coresight)),
    ...describe(checks, "permissions", ""),
    ...commands.flatMap(({ goal, about, command }) => [`${about} (--goal ${goal}):`, `  ${command}`]),
    ...(commands.length
      ? ["", `Then \`${archiveCommandFor(wishes, can)}\` collects the binaries.`, WITHOUT_PERF_ARCHIVE]
      : ["Ordinary samples can still be recorded: perf record -g -- ./program"]),
  ];
  console.log(
    format === "json"
      ? JSON.stringify({ spe: !!can.spe, coresight: !!can.coresight, checks, commands }, null, 2)
      : lines.map(printable).join("\n"),
  );
  if (goal && !commands.length)
    throw new InputError(
      `This machine cannot record for the goal \`${goal}\`.`,
      "See what is in the way, above.",
    );
}
