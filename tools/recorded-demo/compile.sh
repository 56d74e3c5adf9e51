#!/bin/sh
# Compiles the program of the recorded demo into recording/dedup. It needs Debian's gcc-aarch64-linux-gnu.
# The program links no library. Each function of the source stays one function with its own frame on the stack.
set -eu
cd "$(dirname "$0")/program"

aarch64-linux-gnu-gcc -O2 -g -Wall -Wextra -Werror -march=armv8.2-a \
  -static -ffreestanding -nostdlib -fno-stack-protector -Wl,--build-id=sha1,-z,max-page-size=4096 \
  -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-inline -fno-ipa-cp -fno-ipa-sra -fno-partial-inlining \
  "-ffile-prefix-map=$PWD=/src" dedup.c lock.c system.c -o ../recording/dedup
