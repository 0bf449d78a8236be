import cupy
import scipy.sparse


class csr_matrix:
    def __init__(self, rows):
        parts = rows.data, rows.indices, rows.indptr
        self.data, self.indices, self.indptr = map(cupy.asarray, parts)
        self.shape, self.dtype, self.ndim = rows.shape, rows.dtype, 2

    def tocsr(self):
        return self

    def get(self):
        parts = self.data.get(), self.indices.get(), self.indptr.get()
        return scipy.sparse.csr_matrix(parts, self.shape)
