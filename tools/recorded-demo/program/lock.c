// The mutex of lock.h, built on a futex. It enters the kernel only if two threads want it at once.

#include "lock.h"

enum { FREE, TAKEN, TAKEN_WITH_WAITERS };

void lock_acquire(struct lock* lock) {
  u32 expected = FREE;
  if (__atomic_compare_exchange_n(&lock->state, &expected, TAKEN, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
    return;
  while (__atomic_exchange_n(&lock->state, TAKEN_WITH_WAITERS, __ATOMIC_ACQUIRE) != FREE) {
    sleep_while_equal(&lock->state, TAKEN_WITH_WAITERS);
  }
}

void lock_release(struct lock* lock) {
  if (__atomic_exchange_n(&lock->state, FREE, __ATOMIC_RELEASE) == TAKEN_WITH_WAITERS) wake_one(&lock->state);
}
