// Copies a disk image from standard input to standard output, and leaves out each chunk that it has seen
// before. Four threads share the work.
//
// The program has a flaw for the profile to show: it searches its index from the start for every chunk, and
// holds the lock meanwhile. As the index grows, the other threads wait longer and longer.

#include "lock.h"
#include "system.h"

enum { THREADS = 4, CHUNK_BYTES = 1024, BATCH_CHUNKS = 64, MAX_CHUNKS = 1 << 16 };

// The chunks that one thread reads and stores together.
struct batch {
  u32 count;
  u8 chunks[BATCH_CHUNKS][CHUNK_BYTES];
  u64 fingerprints[BATCH_CHUNKS];
};

// The fingerprints of the chunks that have been written.
static struct {
  struct lock lock;
  u32 count;
  u64 fingerprints[MAX_CHUNKS];
} store;

static u64 next_offset;

// Takes the next part of the input. Returns false at its end.
static bool read_batch(struct batch* batch) {
  u64 offset = __atomic_fetch_add(&next_offset, sizeof batch->chunks, __ATOMIC_RELAXED);
  long bytes = pread(STDIN, batch->chunks, sizeof batch->chunks, offset);
  if (bytes < 0) exit(1);
  batch->count = bytes / CHUNK_BYTES;
  return batch->count > 0;
}

// This is the FNV-1a hash.
static u64 fingerprint_chunk(const u8* chunk) {
  u64 hash = 0xcbf29ce484222325;
  for (u32 i = 0; i < CHUNK_BYTES; i++) {
    hash = (hash ^ chunk[i]) * 0x100000001b3;
  }
  return hash;
}

static void fingerprint_batch(struct batch* batch) {
  for (u32 i = 0; i < batch->count; i++) {
    batch->fingerprints[i] = fingerprint_chunk(batch->chunks[i]);
  }
}

static bool is_stored(u64 fingerprint) {
  u32 i = 0;
  while (i < store.count && store.fingerprints[i] != fingerprint) i++;
  return i < store.count;
}

static void append_chunk(const u8* chunk, u64 fingerprint) {
  if (store.count == MAX_CHUNKS) exit(1);
  if (write(STDOUT, chunk, CHUNK_BYTES) != CHUNK_BYTES) exit(1);
  store.fingerprints[store.count++] = fingerprint;
}

static void store_batch(const struct batch* batch) {
  lock_acquire(&store.lock);
  for (u32 i = 0; i < batch->count; i++) {
    if (!is_stored(batch->fingerprints[i])) append_chunk(batch->chunks[i], batch->fingerprints[i]);
  }
  lock_release(&store.lock);
}

static void run_worker(void) {
  struct batch batch;
  while (read_batch(&batch)) {
    fingerprint_batch(&batch);
    store_batch(&batch);
  }
}

int main(void) {
  static struct thread helpers[THREADS - 1];
  for (u32 i = 0; i < THREADS - 1; i++) thread_start(&helpers[i], run_worker);
  run_worker();
  for (u32 i = 0; i < THREADS - 1; i++) thread_join(&helpers[i]);
  return 0;
}
