// What CUDA C++ has beyond C++. It includes no header, so that each kernel compiles quickly.

#define __device__
#define __global__
#define __shared__ static  // blocks run one after another
#define __launch_bounds__(...)

struct Index {
  unsigned x;
};

extern "C" {
extern Index threadIdx, blockIdx;
void __syncthreads();
void __syncwarp();
unsigned long long exchange(unsigned long long value, int lane);
}

template <class T> T __shfl_sync(unsigned, T value, int lane) {
  union { unsigned long long bits; T value; } slot = {0};
  slot.value = value;
  slot.bits = exchange(slot.bits, lane);
  return slot.value;
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, int flip) {
  return __shfl_sync(mask, value, threadIdx.x ^ flip);
}

// A thread gives way only at a barrier, so every operation is atomic.
template <class T, class U> T atomicExch(T* place, U value) {
  const T before = *place;
  *place = value;
  return before;
}
template <class T, class U> T atomicAdd(T* place, U value) { return atomicExch(place, *place + value); }

inline unsigned __float_as_uint(float x) { return *(unsigned*)&x; }

template <class A, class B> auto min(A a, B b) { return a < b ? a : b; }
template <class A, class B> auto max(A a, B b) { return a > b ? a : b; }

#define MATH(name)                                                          \
  template <class... More> float name##_(float x, More... more) { return __builtin_##name##f(x, more...); } \
  template <class... More> double name##_(double x, More... more) { return __builtin_##name(x, more...); }
MATH(exp) MATH(fabs) MATH(fmax) MATH(log) MATH(log1p) MATH(rint) MATH(sqrt) MATH(tanh)
#define exp exp_
#define fabs fabs_
#define fmax fmax_
#define log log_
#define log1p log1p_
#define rint rint_
#define sqrt sqrt_
#define tanh tanh_

// Calls a kernel with arguments that each fill eight bytes. Braces evaluate from left to right.
template <class... Parameter> struct InOrder {
  InOrder(void (*kernel)(Parameter...), Parameter... arguments) { kernel(arguments...); }
};
template <class... Parameter> void call_with(void (*kernel)(Parameter...), const long long* slots) {
  static_assert(((sizeof(Parameter) == 8) && ...));
  InOrder<Parameter...>{kernel, *(const Parameter*)slots++...};
}
