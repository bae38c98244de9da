// A process keeps the first LAPACK that it loads, so these run in a process of their own.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "test/ops/linalg/matrices.hpp"

TEST_CASE("LAPACK is looked for when it is needed, until it is found", "[.fresh-process]") {
  const char* chosen = std::getenv("REEL_LAPACK");
  const std::string usual = chosen != nullptr ? chosen : "";

  setenv("REEL_LAPACK", "libreel-test-absent.so", 1);
  CHECK(same(linalg::det(eye(3) * 2), 8));
  CHECK_ERROR(Error, linalg::svdvals(eye(3)), "linalg::svd", "libreel-test-absent.so", "apt install");
  setenv("REEL_LAPACK", "libm.so.6", 1);
  CHECK_ERROR(Error, linalg::qr(eye(3)), "linalg::qr", "libm.so.6", "lacks sgetrf_");

  setenv("REEL_LAPACK", usual.c_str(), 1);
  CHECK(same(linalg::svdvals(eye(2)), {1, 1}));
}

TEST_CASE("a missing LAPACK is an error that says what to install", "[linalg]") {
  const std::array<const char*, 5> arguments{"/proc/self/exe", "[fresh-process]", "--out", "/dev/null",
                                             nullptr};
  pid_t child = 0;
  int status = -1;
  REQUIRE(posix_spawn(&child, arguments[0], nullptr, nullptr, const_cast<char* const*>(arguments.data()),
                      environ) == 0);
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
