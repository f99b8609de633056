#include "linalg/gpu/solver.hpp"

#include <algorithm>
#include <complex>

#include "core/process/lifetime.hpp"
#include "linalg/gpu/cusolver.hpp"
#include "runtime/gpu/nvidia_library.hpp"

namespace weft::linalg::gpu {
namespace {

using runtime::gpu::Buffer;
using runtime::gpu::Handle;

struct Cusolver {
  Cusolver(){
#define WEFT_FIND(name, symbol, parameters) file.find(functions.name, #symbol);
#define WEFT_FIND_IF_THERE(name, symbol, parameters) file.find_if_there(functions.name, #symbol);
#define WEFT_FIND_EACH(name, s, d, c, z, parameters) \
  for (std::size_t i = 0; const char* const symbol : {#s, #d, #c, #z}) file.find(functions.name[i++], symbol);
      WEFT_CUSOLVER_FUNCTIONS(WEFT_FIND) WEFT_CUSOLVER_LATER_FUNCTIONS(WEFT_FIND_IF_THERE)
          WEFT_CUSOLVER_TYPED_FUNCTIONS(WEFT_FIND_EACH)
#undef WEFT_FIND
#undef WEFT_FIND_IF_THERE
#undef WEFT_FIND_EACH
  }

  runtime::gpu::NvidiaLibrary file {
    "cuSOLVER",
    {"libcusolver.so.12", "libcusolver.so.11"}
  };
  cusolver::Functions functions{};
  std::list<Solver> spare;  ///< Needs Lock::Devices.
};

const cusolver::Functions& library() { return runtime::immortal<Cusolver>().functions; }

void require_success(int status, const char* routine) {
  if (status != runtime::gpu::success)
    throw DeviceError(fmt::format("cannot do linear algebra on the GPU: {} gives status {}", routine, status));
}

cusolver::Element element_of(const Block& x) {
  if (is_complex(x.dtype)) return x.dtype == DType::Complex64 ? cusolver::complex64 : cusolver::complex128;
  return x.dtype == DType::Float32 ? cusolver::float32 : cusolver::float64;
}

/// Of a function with a symbol for each Element.
auto for_dtype_of(const Block& x, const auto& functions) {
  return functions[(is_complex(x.dtype) ? 2 : 0) + (real_dtype(x.dtype) == DType::Float64 ? 1 : 0)];
}

/// No matrix has 2^31 elements.
int narrow(std::int64_t extent) { return static_cast<int>(extent); }

/// They serve real numbers too.
alignas(16) constexpr std::complex<float> narrow_one = 1;
alignas(16) constexpr std::complex<double> wide_one = 1, wide_zero = 0;

const void* one_like(const Block& x) {
  return real_dtype(x.dtype) == DType::Float32 ? static_cast<const void*>(&narrow_one) : &wide_one;
}

}  // namespace

void Solver::start() {
  const auto make = [this](Handle& handle, int (*create)(Handle*), int out_of_memory, const char* routine) {
    if (handle != nullptr) return;
    Handle made = nullptr;
    int status = create(&made);
    if (status == out_of_memory) {
      gpu().release_pool();
      status = create(&made);
    }
    require_success(status, routine);
    handle = made;
  };
  make(solver_, library().create, runtime::gpu::out_of_memory, "cusolverDnCreate");
  make(options_, library().create_options, runtime::gpu::out_of_memory, "cusolverDnCreateParams");
  make(blas_, library().create_blas, cusolver::blas_out_of_memory, "cublasCreate");
  require_success(library().set_stream(solver_, gpu().stream()), "cusolverDnSetStream");
  require_success(library().set_blas_stream(blas_, gpu().stream()), "cublasSetStream");
}

bool Solver::has_succeeded(const char* routine) const {
  const int verdict = read<int>(info_)[0];
  if (verdict < 0)
    throw DeviceError(fmt::format("cannot do linear algebra on the GPU: {} refuses argument {}", routine, -verdict));
  return verdict == 0;
}

// The wait also keeps the host's workspace alive for as long as the routine may use it.
template <class Sizes, class Run>
bool Solver::run_with_room(const char* routine, const Sizes& sizes, const Run& run) const {
  std::size_t device_bytes = 0, host_bytes = 0;
  require_success(sizes(&device_bytes, &host_bytes), routine);
  const Buffer on_device(gpu(), device_bytes);
  std::vector<std::byte> on_host(host_bytes);
  const int status = run(std::bit_cast<void*>(on_device.address()), device_bytes, on_host.data(), host_bytes, info());
  if (status != runtime::gpu::success) gpu().synchronize();
  require_success(status, routine);
  return has_succeeded(routine);
}

/// Calls a routine that takes the same first arguments as the function that sizes its workspaces.
#define WEFT_RUN_WITH_ROOM(name, ...)                                                                  \
  run_with_room(                                                                                       \
      "cusolverDnX" #name,                                                                             \
      [&](auto... sizes) { return library().name##_sizes(solver_, options_, __VA_ARGS__, sizes...); }, \
      [&](auto... room) { return library().name(solver_, options_, __VA_ARGS__, room...); })

bool Solver::factor_lu(const Matrix& a, const Matrix& pivots) const {
  const int type = element_of(a);
  const std::int64_t n = a.rows;
  auto* const order = static_cast<std::int64_t*>(pivots.data());
  return run_with_room(
      "cusolverDnXgetrf",
      [&](auto... sizes) { return library().getrf_sizes(solver_, options_, n, n, type, a.data(), n, type, sizes...); },
      [&](auto... room) { return library().getrf(solver_, options_, n, n, type, a.data(), n, order, type, room...); });
}

void Solver::solve_by_lu(const Matrix& b, const Matrix& lu, const Matrix& pivots) const {
  const int type = element_of(b);
  require_success(library().getrs(solver_, options_, cusolver::as_it_is, b.rows, b.columns, type, lu.data(), lu.rows,
                                  static_cast<std::int64_t*>(pivots.data()), type, b.data(), b.rows, info()),
                  "cusolverDnXgetrs");
}

void Solver::solve_by_triangle(const Matrix& b, const Matrix& triangle, Part half) const {
  const int n = narrow(b.rows);
  const int status = for_dtype_of(b, library().trsm)(blas_, cusolver::from_the_left,
                                                     half == Part::lower ? cusolver::lower_half : cusolver::upper_half,
                                                     cusolver::as_it_is, cusolver::stored_diagonal, n,
                                                     narrow(b.columns), one_like(b), triangle.data(), n, b.data(), n);
  require_success(status, "cuBLAS's trsm");
}

bool Solver::factor_cholesky(const Matrix& a) const {
  const int type = element_of(a);
  return WEFT_RUN_WITH_ROOM(potrf, cusolver::lower_half, a.rows, type, a.data(), a.rows, type);
}

bool Solver::decompose_hermitian(const Matrix& a, const Matrix& values, bool has_vectors) const {
  const int type = element_of(a), job = has_vectors ? cusolver::with_vectors : cusolver::without_vectors;
  return WEFT_RUN_WITH_ROOM(syevd, job, cusolver::lower_half, a.rows, type, a.data(), a.rows, element_of(values),
                            values.data(), type);
}

bool Solver::decompose_general(const Matrix& a, const Matrix& values, const Matrix* vectors) const {
  if (library().geev == nullptr || library().geev_sizes == nullptr)
    throw DeviceError("eig and eigvals on a GPU need a later cuSOLVER, which has cusolverDnXgeev");
  const int type = element_of(a), job = vectors != nullptr ? cusolver::with_vectors : cusolver::without_vectors;
  const std::int64_t n = a.rows;
  void* const right = vectors != nullptr ? vectors->data() : nullptr;
  return WEFT_RUN_WITH_ROOM(geev, cusolver::without_vectors, job, n, type, a.data(), n, element_of(values),
                            values.data(), type, nullptr, n, type, right, n, type);
}

void Solver::factor_qr(const Matrix& a, std::int64_t columns, const Matrix& scales) const {
  const int type = element_of(a);
  WEFT_RUN_WITH_ROOM(geqrf, a.rows, columns, type, a.data(), a.rows, type, scales.data(), type);
}

void Solver::form_q(const Matrix& a, std::int64_t columns, const Matrix& scales) const {
  constexpr const char* routine = "cuSOLVER's orgqr";
  const int m = narrow(a.rows), n = narrow(columns), k = narrow(scales.rows);
  int size = 0;
  require_success(for_dtype_of(a, library().orgqr_size)(solver_, m, n, k, a.data(), m, scales.data(), &size), routine);
  const Matrix room(gpu(), a.dtype, size);
  require_success(
      for_dtype_of(a, library().orgqr)(solver_, m, n, k, a.data(), m, scales.data(), room.data(), size, info()),
      routine);
}

bool Solver::decompose_singular(const Matrix& a, const Matrix& values, const Matrix* u, const Matrix* vh) const {
  const int type = element_of(a);
  const signed char job = u == nullptr ? 'N' : u->columns == a.rows ? 'A' : 'S';
  const auto data_of = [](const Matrix* factor) { return factor != nullptr ? factor->data() : nullptr; };
  return WEFT_RUN_WITH_ROOM(gesvd, job, job, a.rows, a.columns, type, a.data(), a.rows, element_of(values),
                            values.data(), type, data_of(u), a.rows, type, data_of(vh), a.columns, type);
}

#undef WEFT_RUN_WITH_ROOM

void Solver::multiply_adjoint(const Matrix& product, const Matrix& a, const Matrix& b) const {
  const int m = narrow(product.rows), n = narrow(product.columns), k = narrow(a.rows);
  require_success(for_dtype_of(a, library().gemm)(blas_, cusolver::as_adjoint, cusolver::as_it_is, m, n, k, one_like(a),
                                                  a.data(), k, b.data(), k, &wide_zero, product.data(), m),
                  "cuBLAS's gemm");
}

SolverLoan::SolverLoan(std::string_view caller, void* stream) {
  runtime::gpu::require_libraries(caller, "cuSOLVER");
  auto& loaded = runtime::immortal<Cusolver>();
  loaded.file.require_for(caller);
  Gpu& gpu = runtime::gpu::gpu_of_stream(stream);
  {
    const auto held = runtime::lock(runtime::Lock::Devices);
    const auto found = std::ranges::find(loaded.spare, &gpu, [](const Solver& solver) { return &solver.gpu(); });
    if (found != loaded.spare.end()) borrowed_.splice(borrowed_.end(), loaded.spare, found);
  }
  if (borrowed_.empty()) borrowed_.emplace_back(gpu);
  try {
    borrowed_.front().start();
  } catch (...) {
    give_back();  // With the handles that it has, for the next attempt.
    throw;
  }
}

SolverLoan::~SolverLoan() { give_back(); }

void SolverLoan::give_back() {
  const auto held = runtime::lock(runtime::Lock::Devices);
  std::list<Solver>& spare = runtime::immortal<Cusolver>().spare;
  spare.splice(spare.begin(), borrowed_);
}

}  // namespace weft::linalg::gpu
