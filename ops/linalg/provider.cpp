#include "ops/linalg/provider.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "lib/core/fail.hpp"

namespace reel::linalg {
namespace {

constexpr std::array library_names{"liblapack.so.3", "libopenblas.so.0", "libflexiblas.so.3",
                                   "libmkl_rt.so.3", "libmkl_rt.so.2",   "liblapack.so"};

constexpr std::array<std::array<const char*, 4>, routine_count> symbols{{
    {"sgetrf_", "dgetrf_", "cgetrf_", "zgetrf_"},
    {"spotrf_", "dpotrf_", "cpotrf_", "zpotrf_"},
    {"strsm_", "dtrsm_", "ctrsm_", "ztrsm_"},
    {"sgeqrf_", "dgeqrf_", "cgeqrf_", "zgeqrf_"},
    {"sorgqr_", "dorgqr_", "cungqr_", "zungqr_"},
    {"sgesdd_", "dgesdd_", "cgesdd_", "zgesdd_"},
    {"ssyevd_", "dsyevd_", "cheevd_", "zheevd_"},
    {"sgeev_", "dgeev_", "cgeev_", "zgeev_"},
}};

/// With a final slash, or empty if it is not known.
std::string own_directory() {
  Dl_info self{};
  if (dladdr(symbols.data(), &self) == 0 || self.dli_fname == nullptr) return {};
  const std::string path = self.dli_fname;
  return path.substr(0, path.rfind('/') + 1);
}

/// Beside this library first, as in a conda environment; then on its run path and the system's.
std::vector<std::string> usual_places() {
  std::vector<std::string> places;
  for (const std::string& directory : {own_directory(), std::string()}) {
    for (const char* name : library_names) places.push_back(directory + name);
  }
  return places;
}

/// A library built for 64-bit integers fills all of each result here, and would misread every size.
bool has_wide_integers(void* library) {
  const auto version = reinterpret_cast<void (*)(void*, void*, void*)>(dlsym(library, "ilaver_"));
  if (version == nullptr) return false;
  std::array<std::int64_t, 3> parts{-1, -1, -1};
  version(parts.data(), &parts[1], &parts[2]);
  return parts[0] >= 0 && parts[0] < 100;
}

std::optional<Provider> examine(void* library, std::string& problem) {
  Provider found;
  for (std::size_t routine = 0; routine < routine_count; ++routine) {
    for (std::size_t type = 0; type < symbols[routine].size(); ++type) {
      found.addresses[routine][type] = dlsym(library, symbols[routine][type]);
      if (found.addresses[routine][type] != nullptr) continue;
      problem = std::string("it lacks ") + symbols[routine][type];
      return std::nullopt;
    }
  }
  if (has_wide_integers(library)) {
    problem = "it is built for 64-bit integers";
    return std::nullopt;
  }
  // OpenBLAS built without threads has no locks around its buffers, unless its builder asked for them.
  if (const auto threading = reinterpret_cast<int (*)()>(dlsym(library, "openblas_get_parallel"))) {
    found.reentrant = found.has_threads = threading() != 0;
  } else {
    found.has_threads = dlsym(library, "MKL_Get_Max_Threads") != nullptr ||
                        dlsym(library, "flexiblas_get_num_threads") != nullptr;
  }
  return found;
}

/// The library is never closed, since it may have started threads.
std::optional<Provider> open(const std::string& place, std::string& problem) {
  void* library = dlopen(place.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library != nullptr) return examine(library, problem);
  const char* reason = dlerror();
  problem = reason != nullptr ? reason : "it does not load";
  return std::nullopt;
}

Provider load(const char* op) {
  constexpr const char* advice =
      "install one, as by `apt install libopenblas0` or `conda install liblapack`, or set REEL_LAPACK to "
      "the path of one";
  std::string problem;
  if (const char* chosen = std::getenv("REEL_LAPACK"); chosen != nullptr && *chosen != '\0') {
    if (const auto found = open(chosen, problem)) return *found;
    detail::fail<Error>(op, "REEL_LAPACK is \"{}\", which is no usable LAPACK library ({}): {}", chosen,
                        problem, advice);
  }
  std::string usual_problem;
  for (const std::string& place : usual_places()) {
    if (const auto found = open(place, problem)) return *found;
    if (place == library_names.front()) usual_problem = problem;
  }
  detail::fail<Error>(op, "found no usable LAPACK library ({}): {}", usual_problem, advice);
}

}  // namespace

const Provider& provider(const char* op) {
  static const Provider loaded = load(op);
  return loaded;
}

}  // namespace reel::linalg
