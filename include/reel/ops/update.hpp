// What optimizers are built from: updates of variables that no tape records.
#pragma once

#include <functional>

#include "reel/api.hpp"
#include "reel/variable.hpp"

namespace reel {

/// Runs `update` as one optimizer update of `variable`: this thread's open tapes record nothing of it, and
/// one that sees two updates of a variable it read stops, as it was forgotten.
REEL_API void run_update(const Variable& variable, const std::function<void()>& update);

}  // namespace reel
