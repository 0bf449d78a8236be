// The stages that GPU kernels are put together from. See plan.py.
//
// One block of threads runs a stage. A stage whose first argument is `Rows` works on a tile of
// rows, so several can follow each other in one kernel. The others are told their block's number.
// Matrices are contiguous, row by row, unless their strides are given.

typedef long long whole;
constexpr int THREADS = 256, LANES = 32, WARPS = THREADS / LANES;
constexpr int IN_FLIGHT = 4;  // reads that a thread starts before it waits for the first
constexpr int PATCH_ROWS = 4, PATCH_COLUMNS = 16, SLICES = 4;  // of a warp's share of a product

struct Rows {
  whole first;
  int count;
};

__device__ Rows tile_of(int block, whole tile, whole rows) {
  return {block * tile, int(max(min(tile, rows - block * tile), whole(0)))};
}

template <class T, int N> struct Values {
  T at[N];
};

// A formula's number comes by value, or from memory if a replayed graph must see it change.
template <class T> __device__ T number(T* x) { return *x; }
template <class T> __device__ T number(T x) { return x; }

// Walking over a tile

template <class Compute, class Store>
__device__ void each_element(Rows rows, int width, Compute compute, Store store) {
  const unsigned size = rows.count * width;
  const whole origin = rows.first * width;
  for (unsigned base = threadIdx.x; base < size; base += IN_FLIGHT * THREADS) {
    decltype(compute(0, 0, 0)) results[IN_FLIGHT];
#pragma unroll
    for (int turn = 0; turn < IN_FLIGHT; turn++) {
      const unsigned at = min(base + turn * THREADS, size - 1);
      results[turn] = compute(origin + at, rows.first + at / width, at % width);
    }
#pragma unroll
    for (int turn = 0; turn < IN_FLIGHT; turn++)
      if (base + turn * THREADS < size) store(origin + base + turn * THREADS, results[turn]);
  }
}

// Neighbouring threads share a row. `work` gets the row, or -1, its lane and the number of lanes.
template <class Work> __device__ void each_row(Rows rows, int width, Work work) {
  const int shift = width > 16 ? 5 : width > 4 ? 3 : 1, lanes = 1 << shift;
  for (int base = 0; base < rows.count; base += THREADS >> shift) {
    const int row = base + (threadIdx.x >> shift);
    work(row < rows.count ? rows.first + row : -1, threadIdx.x & (lanes - 1), lanes);
  }
}

template <class T> __device__ T lane_sum(T x, int lanes, int nearest = 1) {
  for (int gap = lanes / 2; gap >= nearest; gap /= 2) x += __shfl_xor_sync(~0u, x, gap);
  return x;
}

// Like each_element, and `finish` gets each row's sums of the results from number FIRST on.
template <int FIRST, class Compute, class Store, class Finish>
__device__ void sum_rows(Rows rows, int width, Compute compute, Store store, Finish finish) {
  each_row(rows, width, [&](whole i, int lane, int lanes) {
    decltype(compute(0, 0, 0)) sums = {};
    constexpr int N = sizeof(sums.at) / sizeof(sums.at[0]);
    for (int j = lane; i >= 0 && j < width; j += lanes) {
      const auto results = compute(i * width + j, i, j);
      store(i * width + j, results);
      for (int n = FIRST; n < N; n++) sums.at[n] += results.at[n];
    }
    for (int n = FIRST; n < N; n++) sums.at[n] = lane_sum(sums.at[n], lanes);
    if (i >= 0 && lane == 0) finish(i, sums);
  });
}

// The sum, over the block's warps, of what each has in the same lane. Warp 0 gets it.
template <class T> __device__ T warp_sum(T x) {
  __shared__ T parts[WARPS][LANES];
  __syncthreads();
  parts[threadIdx.x / LANES][threadIdx.x % LANES] = x;
  __syncthreads();
  for (int warp = 1; threadIdx.x < LANES && warp < WARPS; warp++) x += parts[warp][threadIdx.x];
  return x;
}

// Moving values

template <class T, class Index>
__device__ void take(Rows rows, int width, T* out, const T* matrix, const Index* picks) {
  each_element(
      rows, width, [&](whole, whole i, int j) { return matrix[whole(picks[i]) * width + j]; },
      [&](whole at, T value) { out[at] = value; });
}

// bfloat16 is the upper half of float32. This rounds to the nearest, and keeps NaN.
template <class real>
__device__ void narrow(Rows rows, int width, unsigned short* out, int stride, const real* matrix) {
  each_element(
      rows, stride, [&](whole, whole i, int j) { return j < width ? matrix[i * width + j] : 0; },
      [&](whole at, float value) {
        const unsigned bits = __float_as_uint(value);
        out[at] = value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
      });
}

template <class T> __device__ void clear(Rows rows, int width, T* out) {
  for (int at = threadIdx.x; at < rows.count * width; at += THREADS) out[rows.first * width + at] = 0;
}

template <class T>
__device__ void load_turn(Rows rows, T* out, const T* table, const double* turn, whole width) {
  for (whole i = rows.first + threadIdx.x; i < rows.first + rows.count; i += THREADS)
    out[i] = table[whole(*turn) * width + i];
}

__device__ void next_turn(int, double* turn) {
  if (threadIdx.x == 0) *turn += 1;
}

// Reductions

template <class real> __device__ void row_max(Rows rows, int width, real* out, const real* matrix) {
  each_row(rows, width, [&](whole i, int lane, int lanes) {
    real peak = i >= 0 ? matrix[i * width] : 0;
#pragma unroll 4
    for (int j = lane; i >= 0 && j < width; j += lanes) peak = fmax(peak, matrix[i * width + j]);
    for (int gap = lanes / 2; gap; gap /= 2) peak = fmax(peak, __shfl_xor_sync(~0u, peak, gap));
    if (i >= 0 && lane == 0) out[i] = peak;
  });
}

// Row `part` of `out` is the sum of that run of `run` rows.
template <class real>
__device__ void column_sums(int block, real* out, const real* matrix, whole rows, whole width, whole run) {
  const int across = (width + LANES - 1) / LANES, part = block / across;
  const whole j = whole(block % across) * LANES + threadIdx.x % LANES;
  const whole stop = j < width ? min((part + 1) * run, rows) : 0;
  real sum = 0;
#pragma unroll 16
  for (whole i = part * run + threadIdx.x / LANES; i < stop; i += WARPS) sum += matrix[i * width + j];
  sum = warp_sum(sum);
  if (threadIdx.x < LANES && j < width) out[part * width + j] = sum;
}

template <class real>
__device__ void dots(int block, double* out, const real* left, const real* right, whole size, whole run) {
  const whole stop = min((block + 1) * run, size);
  double sum = 0;
#pragma unroll 8
  for (whole at = block * run + threadIdx.x; at < stop; at += THREADS) sum += left[at] * right[at];
  sum = lane_sum(warp_sum(sum), LANES);
  if (threadIdx.x == 0) out[block] = sum;
}

// Products that are too small to be worth a launch of cuBLAS

template <class real> struct Strided {
  const real* values;
  int outer, inner, size;  // the strides of the kept and the summed index; the kept one's size
};

// A warp sums over k from `start` to `stop`, for a patch whose corner is (i, j). Each lane gets
// two of the patch's elements: both in row i + lane / 8, in columns j + lane % 8 and 8 further on.
template <class real>
__device__ Values<real, 2> patch(Strided<real> left, Strided<real> right, int i, int j, int start, int stop) {
  constexpr int ACROSS = LANES / SLICES;
  const int slice = threadIdx.x % LANES / ACROSS;
  int rows[PATCH_ROWS], columns[2];
  for (int r = 0; r < PATCH_ROWS; r++) rows[r] = min(i + r, left.size - 1) * left.outer;
  for (int c = 0; c < 2; c++)
    columns[c] = min(int(j + c * ACROSS + threadIdx.x % ACROSS), right.size - 1) * right.outer;
  real sums[PATCH_ROWS][2] = {};
#pragma unroll 8
  for (int k = start + slice; k < stop; k += SLICES)
    for (int r = 0; r < PATCH_ROWS; r++)
      for (int c = 0; c < 2; c++)
        sums[r][c] += left.values[rows[r] + k * left.inner] * right.values[columns[c] + k * right.inner];
  Values<real, 2> mine = {};
  for (int r = 0; r < PATCH_ROWS; r++)
    for (int c = 0; c < 2; c++) {
      const real sum = lane_sum(sums[r][c], LANES, ACROSS);
      if (r == slice) mine.at[c] = sum;
    }
  return mine;
}

template <class real>
__device__ void store_patch(real* out, int rows, int width, int i, int j, Values<real, 2> mine) {
  i += threadIdx.x % LANES / 8, j += threadIdx.x % 8;
  for (int c = 0; c < 2; c++)
    if (i < rows && j + 8 * c < width) out[i * width + j + 8 * c] = mine.at[c];
}

// out = left @ right, where right is (depth, width) with the given strides.
template <class real>
__device__ void product(Rows rows, int width, real* out, const real* left, const real* right,
                        int depth, int down, int along) {
  const int across = (width + PATCH_COLUMNS - 1) / PATCH_COLUMNS;
  const int patches = (rows.count + PATCH_ROWS - 1) / PATCH_ROWS * across;
  for (int turn = threadIdx.x / LANES; turn < patches; turn += WARPS) {
    const int i = turn / across * PATCH_ROWS, j = turn % across * PATCH_COLUMNS;
    const auto mine = patch<real>({left + rows.first * depth, depth, 1, rows.count},
                                  {right, along, down, width}, i, j, 0, depth);
    store_patch(out + rows.first * width, rows.count, width, i, j, mine);
  }
}

// out[part] = left.T @ right over that run of `run` rows. A block's warps share one patch.
template <class real>
__device__ void transposed_products(int block, real* out, const real* left, const real* right,
                                    int rows, int height, int width, int run) {
  const int across = (width + PATCH_COLUMNS - 1) / PATCH_COLUMNS;
  const int patches = (height + PATCH_ROWS - 1) / PATCH_ROWS * across, part = block / patches;
  const int i = block % patches / across * PATCH_ROWS, j = block % across * PATCH_COLUMNS;
  const int share = (run + WARPS - 1) / WARPS, start = part * run + threadIdx.x / LANES * share;
  auto mine = patch<real>({left, 1, height, height}, {right, 1, width, width}, i, j, start,
                          min(start + share, min((part + 1) * run, rows)));
  for (int c = 0; c < 2; c++) mine.at[c] = warp_sum(mine.at[c]);
  if (threadIdx.x < LANES) store_patch(out + part * height * width, height, width, i, j, mine);
}
