sources += files(
  'contraction.cpp',
  'contraction_order.cpp',
  'einsum.cpp',
  'matmul.cpp',
  'products.cpp',
  'sparse_matrix.cpp',
  'sparse_products.cpp',
)
