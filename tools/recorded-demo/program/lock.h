// A mutex. A thread that finds it taken sleeps in the kernel until it is released.
#pragma once

#include "system.h"

struct lock {
  u32 state;
};

void lock_acquire(struct lock* lock);
void lock_release(struct lock* lock);
