
// The stages for sparse rows. They follow those of stages.cu.

// Sparse rows are spans, each a start and a stop in the arrays of columns and values.
template <class Work> __device__ void each_entry(Rows rows, const whole* spans, Work work) {
  const int lanes = rows.count > 4 ? LANES : THREADS / 4;
  for (whole i = rows.first + threadIdx.x / lanes; i < rows.first + rows.count; i += THREADS / lanes) {
    const whole start = spans[2 * i], stop = spans[2 * i + 1];
    for (whole at = start + threadIdx.x % lanes; at < stop; at += lanes) work(at, i, at - start);
  }
}

template <class real>
__device__ void gather(Rows rows, int width, real* out, const whole* spans, const int* columns,
                       const real* values, const real* table) {
  for (int at = threadIdx.x; at < rows.count * width; at += THREADS) {
    const whole i = rows.first + at / width, stop = spans[2 * i + 1];
    const real* column = table + at % width;
    real sum = 0;
#pragma unroll 16
    for (whole entry = spans[2 * i]; entry < stop; entry++)
      sum += values[entry] * column[whole(columns[entry]) * width];
    out[rows.first * width + at] = sum;
  }
}

// `rows.T @ matrix` sorts the entries into a fixed order within each column, and adds them in that order.
// Atomic additions would round differently in each run.
//
// A column has a bucket for each group of rows. Atomic counters put an entry anywhere in its
// bucket, which is small enough to sort by counting the keys below each.

struct Buckets {
  int* bounds;  // (columns, groups + 1), and zero between uses
  int groups;
  __device__ int* of(whole column) const { return bounds + column * (groups + 1); }
};

// A long column is added up in pieces, side by side, and then as a piece made of their sums.
struct alignas(16) Piece {
  int column, start, stop, part;  // the row of `parts` that gets its sum, or -1 if that is final
};

enum Total { ENTRIES, PIECES, PARTS, LONG_COLUMNS };

template <class Work> __device__ void each_of(int block, int blocks, whole count, Work work) {
  for (whole at = block * THREADS + threadIdx.x; at < count; at += blocks * THREADS) work(at);
}

// Adds to a shared total with one atomic operation for the warp, and returns this lane's start.
__device__ int reserve(int* total, int count) {
  const int lane = threadIdx.x % LANES;
  int sum = count, start = 0;
  for (int gap = 1; gap < LANES; gap *= 2) {
    const int before = __shfl_sync(~0u, sum, lane - gap);
    if (lane >= gap) sum += before;
  }
  if (lane == LANES - 1 && sum) start = atomicAdd(total, sum);
  return __shfl_sync(~0u, start, LANES - 1) + sum - count;
}

// Counts each bucket's entries, and lists each column that has any.
template <class real>
__device__ void count_entries(Rows rows, int* bounds, int groups, int* listed, int* count,
                              const whole* spans, const int* columns, const real* values) {
  each_entry(rows, spans, [&](whole at, whole i, whole) {
    int* bucket = Buckets{bounds, groups}.of(columns[at]);
    if (values[at] != 0 && !atomicAdd(bucket + 1 + unsigned(i) % groups, 1) && !atomicExch(bucket, 1))
      listed[atomicAdd(count, 1)] = columns[at];
  });
}

// Turns the counts into each bucket's start, and cuts the columns into pieces.
__device__ void place_columns(int block, int blocks, int* bounds, int groups, const int* listed,
                              const int* count, int* totals, int* pieces, int* long_columns, int least) {
  const int lane = threadIdx.x % LANES, all = *count;
  for (int turn = block * THREADS + threadIdx.x; turn - lane < all; turn += blocks * THREADS) {
    const int column = turn < all ? listed[turn] : 0, used = turn < all ? groups : 0;
    int *bucket = Buckets{bounds, groups}.of(column), sizes[LANES - 1], size = 0;
#pragma unroll
    for (int group = 0; group < LANES - 1; group++) size += sizes[group] = group < used ? bucket[1 + group] : 0;
    const int length = max(least, int(sqrt(float(size)))), cuts = (size + length - 1) / length;
    const int start = reserve(totals + ENTRIES, size), first = reserve(totals + PIECES, cuts);
    const int part = reserve(totals + PARTS, cuts > 1 ? cuts : 0);
    if (!used) continue;
    int next = bucket[0] = start;
#pragma unroll
    for (int group = 0; group < LANES - 1; group++)
      if (group < used) bucket[1 + group] = next, next += sizes[group];
    for (int cut = 0; cut < cuts; cut++)
      ((Piece*)pieces)[first + cut] = {column, start + cut * length, min(start + (cut + 1) * length, next),
                                       cuts > 1 ? part + cut : -1};
    if (cuts > 1) ((Piece*)long_columns)[atomicAdd(totals + LONG_COLUMNS, 1)] = {column, part, part + cuts, -1};
  }
}

// A key is a row, then a place in it. Each bucket's start moves on to its stop.
template <class real>
__device__ void fill_buckets(Rows rows, int* bounds, int groups, whole* keys, const whole* spans,
                             const int* columns, const real* values) {
  each_entry(rows, spans, [&](whole at, whole i, whole place) {
    int* bucket = Buckets{bounds, groups}.of(columns[at]);
    if (values[at] != 0) keys[atomicAdd(bucket + 1 + unsigned(i) % groups, 1)] = i << 32 | place;
  });
}

template <class real>
__device__ void sort_buckets(int block, int blocks, int* sorted_rows, real* sorted_values, int* bounds,
                             int groups, const whole* keys, const int* totals, const whole* spans,
                             const int* columns, const real* values) {
  each_of(block, blocks, totals[ENTRIES], [&](whole turn) {
    const whole key = keys[turn], i = key >> 32, at = spans[2 * i] + unsigned(key);
    const int* bucket = Buckets{bounds, groups}.of(columns[at]) + unsigned(i) % groups;
    const int start = bucket[0], stop = bucket[1];
    int place = start;
#pragma unroll 16
    for (int other = start; other < stop; other++) place += keys[other] < key;
    sorted_rows[place] = i, sorted_values[place] = values[at];
  });
}

__device__ void clear_buckets(int block, int blocks, int* bounds, int groups, const int* listed,
                              const int* count) {
  each_of(block, blocks, whole(*count) * LANES, [&](whole at) {
    if (at % LANES <= groups) Buckets{bounds, groups}.of(listed[at / LANES])[at % LANES] = 0;
  });
}

constexpr int SHARE = 8;  // of a row's elements, that each lane holds at once

// The lane's share, from element `first` on, of the piece's weighted sum of the matrix's rows.
template <class real, class Row, class Weight>
__device__ Values<real, SHARE> sum_of(Piece piece, Row row, Weight weight, const real* matrix,
                                      int width, int first) {
  Values<real, SHARE> sums = {};
  for (int base = piece.start; base < piece.stop; base += IN_FLIGHT) {
    real terms[IN_FLIGHT][SHARE], weights[IN_FLIGHT];
#pragma unroll
    for (int turn = 0; turn < IN_FLIGHT; turn++) {
      const int at = min(base + turn, piece.stop - 1), stop = at == base + turn ? width : 0;
      const real* source = matrix + whole(row(at)) * width + first;
      weights[turn] = weight(at);
#pragma unroll
      for (int n = 0; n < SHARE; n++) terms[turn][n] = first + n * LANES < stop ? source[n * LANES] : 0;
    }
#pragma unroll
    for (int turn = 0; turn < IN_FLIGHT; turn++)
#pragma unroll
      for (int n = 0; n < SHARE; n++) sums.at[n] += weights[turn] * terms[turn][n];
  }
  return sums;
}

// A warp for each piece. `multiple(row, mean square)` says how much of a final sum to subtract.
template <class real, class Row, class Weight, class Multiple>
__device__ void each_piece(int block, int blocks, real* table, real* parts, const int* pieces, int count,
                           Row row, Weight weight, const real* matrix, int width, Multiple multiple) {
  const int lane = threadIdx.x % LANES;
  for (int turn = threadIdx.x / LANES * blocks + block; turn < count; turn += blocks * WARPS) {
    const Piece piece = ((const Piece*)pieces)[turn];
    Values<real, SHARE> sums = {};
    real square = 0;
    for (int first = lane; first < width; first += SHARE * LANES) {
      sums = sum_of(piece, row, weight, matrix, width, first);
#pragma unroll
      for (int n = 0; n < SHARE; n++) {
        square += sums.at[n] * sums.at[n];
        if (piece.part >= 0 && first + n * LANES < width)
          parts[whole(piece.part) * width + first + n * LANES] = sums.at[n];
      }
    }
    if (piece.part >= 0) continue;
    const real factor = multiple(piece.column, lane_sum(square, LANES) / width);
    for (int first = lane; first < width; first += SHARE * LANES) {
      if (width > SHARE * LANES) sums = sum_of(piece, row, weight, matrix, width, first);
      real* weights = table + whole(piece.column) * width + first;
#pragma unroll
      for (int n = 0; n < SHARE; n++)
        sums.at[n] = first + n * LANES < width ? weights[n * LANES] - factor * sums.at[n] : 0;
#pragma unroll
      for (int n = 0; n < SHARE; n++)
        if (first + n * LANES < width) weights[n * LANES] = sums.at[n];
    }
  }
}

// See Device.update_rows.
template <class Rule, class real, class Rate> __device__ auto by_rule(real* state, Rate rate) {
  return [=](int row, real mean_square) {
    const auto after = Rule::template of<real>(state[row], mean_square, real(number(rate)));
    __syncwarp();
    if (threadIdx.x % LANES == 0) state[row] = after.at[0];
    return after.at[1];
  };
}

template <class Rule, class real, class Rate>
__device__ void add_pieces(int block, int blocks, real* table, real* state, int width, Rate rate,
                           const int* totals, real* parts, const int* pieces, const int* sorted_rows,
                           const real* sorted_values, const real* matrix) {
  each_piece(
      block, blocks, table, parts, pieces, totals[PIECES], [&](int at) { return sorted_rows[at]; },
      [&](int at) { return sorted_values[at]; }, matrix, width, by_rule<Rule>(state, rate));
}

template <class Rule, class real, class Rate>
__device__ void add_parts(int block, int blocks, real* table, real* state, int width, Rate rate,
                          const int* totals, real* parts, const int* long_columns) {
  each_piece(
      block, blocks, table, parts, long_columns, totals[LONG_COLUMNS], [](int at) { return at; },
      [](int) { return real(1); }, parts, width, by_rule<Rule>(state, rate));
}
