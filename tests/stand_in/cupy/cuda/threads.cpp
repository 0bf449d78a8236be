// A block's threads, as coroutines. Each warp runs as far as it can before the next one starts,
// so a missing barrier lets it read what the others have yet to write.

#include <setjmp.h>
#include <ucontext.h>

constexpr int MOST_THREADS = 1024, LANES = 32, STACK_BYTES = 1 << 16;
enum State { READY, AT_WARP_BARRIER, AT_BLOCK_BARRIER, DONE };

extern "C" {
struct Index {
  unsigned x;
} threadIdx, blockIdx;
}

static struct Thread {
  jmp_buf paused;
  State state;
  int turn;
  unsigned long long offered[2];
  alignas(16) char stack[STACK_BYTES];
} threads[MOST_THREADS];
static int started;
static jmp_buf scheduler;
static void (*kernel)(const long long*);
static const long long* arguments;

static void pause(State state) {
  threads[threadIdx.x].state = state;
  if (!_setjmp(threads[threadIdx.x].paused)) _longjmp(scheduler, 1);
}

static void resume(int thread) {
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) _longjmp(threads[thread].paused, 1);
}

static void serve() {
  for (;;) pause(DONE), kernel(arguments);
}

// A context gives the thread its stack. Later switches use longjmp, which makes no system call.
static void start(int thread) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = threads[thread].stack;
  context.uc_stack.ss_size = STACK_BYTES;
  makecontext(&context, serve, 0);
  threadIdx.x = thread;
  if (!_setjmp(scheduler)) setcontext(&context);
}

// Releases the threads if all are in `state`. Returns -1 if only some are.
static int release(int first, int count, State state) {
  int waiting = 0;
  for (int thread = first; thread < first + count; thread++) waiting += threads[thread].state == state;
  if (waiting < count) return waiting ? -1 : 0;
  for (int thread = first; thread < first + count; thread++) threads[thread].state = READY;
  return 1;
}

static bool run_block(int size, bool backwards) {
  int released = release(0, size, DONE);
  for (int thread = 0; thread < size; thread++) threads[thread].turn = 0;
  for (; released > 0; released = release(0, size, AT_BLOCK_BARRIER))
    for (int warp = 0; warp < size; warp += LANES) {
      const int first = backwards ? size - LANES - warp : warp;
      do
        for (int lane = 0; lane < LANES; lane++) resume(first + (backwards ? LANES - 1 - lane : lane));
      while ((released = release(first, LANES, AT_WARP_BARRIER)) > 0);
      if (released < 0) return false;
    }
  return released == 0;
}

extern "C" {
void __syncthreads() { pause(AT_BLOCK_BARRIER); }
void __syncwarp() { pause(AT_WARP_BARRIER); }

unsigned long long exchange(unsigned long long value, int lane) {
  const int turn = threads[threadIdx.x].turn ^= 1;  // a lane may offer again before all have read
  threads[threadIdx.x].offered[turn] = value;
  __syncwarp();
  return threads[threadIdx.x / LANES * LANES + unsigned(lane) % LANES].offered[turn];
}

// False if some threads wait at a barrier that the others never reach.
bool launch(void (*entry)(const long long*), const long long* slots, int blocks, int size, bool backwards) {
  while (started < size) start(started++);
  kernel = entry, arguments = slots;
  for (int block = 0; block < blocks; block++) {
    blockIdx.x = backwards ? blocks - 1 - block : block;
    if (!run_block(size, backwards)) return started = 0;
  }
  return true;
}
}
