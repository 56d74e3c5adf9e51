#!/bin/sh
# Records recording/dedup with perf, and writes the other files of that folder. Run it as root on arm64 Linux.
# docs/development.md describes the emulated machine on which the committed files were made.
set -eu
cd "$(dirname "$0")/recording"

# An emulated machine takes long over each sample, which would make the kernel throttle the sampling.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

# The capture holds the paths of the program and of its input, so they are put in a neutral place.
mkdir -p /tmp/demo
cp dedup /tmp/demo
(
  cd /tmp/demo
  # A quarter of the input repeats what came before.
  head -c 12582912 /dev/urandom >unique.img
  head -c 4194304 unique.img | cat unique.img - >disk.img
  perf record --no-buildid-cache -g -e cycles:u -e sched:sched_switch --switch-events ./dedup <disk.img >chunks.pack
  test "$(wc -c <chunks.pack)" -eq 12582912
)
capture=/tmp/demo/perf.data
gzip -9 <$capture >perf.data.gz

# What perf makes of the capture, which the tests compare Sightline with.
report="perf report -i $capture --stdio --no-inline --no-children -g none -t ;"
$report -F period,sym >perf-functions.txt
$report -F period,srcline --dsos dedup >perf-lines.txt
perf script -i $capture --no-inline --show-switch-events --ns -F tid,time,event,ip,sym >/tmp/demo/script.txt
gzip -9 </tmp/demo/script.txt >perf-script.txt.gz

# Of the kernel's symbols, only its bounds and the functions on the recorded stacks are kept.
awk 'BEGIN { wanted["_text"]; wanted["_stext"]; wanted["_etext"] }
  FILENAME != "/proc/kallsyms" { wanted[$2]; next }
  $3 in wanted' /tmp/demo/script.txt /proc/kallsyms >kallsyms
