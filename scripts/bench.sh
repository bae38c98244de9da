#!/usr/bin/env bash
# ./run bench [NAME...]: builds both sides of the benchmark and compares them.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

require library programs
compare=(python3 "$root/bench/compare.py" "$@")
# A slip in the arguments should not cost a download and a build.
"${compare[@]}" --check-arguments

require_libtorch
require_liblinear
configure release
build bench/reel-bench bench/libtorch-bench bench-programs
CXX=${cxx[*]} exec "${compare[@]}" --build "$build_dir" --libtorch "$libtorch"
