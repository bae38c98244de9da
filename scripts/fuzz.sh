#!/usr/bin/env bash
# ./run fuzz [TARGET] [SECONDS]: runs libFuzzer on one parser, or on each in turn, for 30 seconds unless told.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Each target of test/fuzz/targets.cpp, and the files that it starts from.
declare -A seeds_of=(
  [checkpoint]='test/checkpoint/data/version1/*.safetensors'
  [csv]='test/fuzz/seeds/csv/*'
  [idx]='test/fuzz/seeds/idx/*'
  [libsvm]='test/fuzz/seeds/libsvm/*'
  [npy]='test/io/data/numpy/*.npy'
  [npz]='test/io/data/numpy/*.npz'
  [safetensors]='test/io/data/*.safetensors test/checkpoint/data/version1/*.record'
)
mapfile -t targets < <(printf '%s\n' "${!seeds_of[@]}" | sort)

if [[ ${1-} =~ ^[0-9]+$ ]]; then set -- all "$@"; fi
(($# <= 2)) || fail "fuzz takes a target and a number of seconds at most, not: $*"
seconds=${2:-30}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || fail "the seconds must be a positive whole number, not '$seconds'"
if [[ ${1:-all} != all ]]; then
  [[ -v seeds_of[$1] ]] || fail "there is no target '$1'; they are: ${targets[*]}"
  targets=("$1")
fi

require library
conda_package_of_tool['clang-19']='clangxx=19 compiler-rt=19'
require_tools clang-19
clang=(clang-19 --driver-mode=g++)
has_libfuzzer() {
  "${clang[@]}" -fsanitize=fuzzer,address -x c++ -o /dev/null - &>/dev/null \
    <<<'extern "C" int LLVMFuzzerTestOneInput() { return 0; }'
}
has_libfuzzer || { apt_install libclang-rt-19-dev && has_libfuzzer; } ||
  fail "clang-19 lacks libFuzzer, which Debian has in libclang-rt-19-dev"

# Only the parsers are instrumented. The rest comes from an ordinary build, which REEL_FUZZ_BASE can name.
if [[ -n ${REEL_FUZZ_BASE-} ]]; then
  build_dir=$(realpath -- "$REEL_FUZZ_BASE")
else
  configure release
  build reel
fi
cd "$root"
library=$(readlink -f "$build_dir/libreel.so")
mapfile -t objects < <(ninja -C "$build_dir" -t query "${library##*/}" | grep -o '[^ ]*\.o$' |
  grep -v '/lib_\(io\|checkpoint\)_' | sed "s|^|$build_dir/|")

folder=build/fuzz
mkdir -p "$folder"
launcher=$(command -v ccache || true)
{
  echo "builddir = $folder"
  echo "clang = ${clang[*]} -fsanitize=fuzzer,address,undefined"
  echo 'rule compile'
  echo "  command = $launcher \$clang -fno-sanitize-recover=all -std=c++20 -O1 -g1 -D_GLIBCXX_ASSERTIONS -I. -Iinclude" \
    "$(pkg-config --cflags fmt nlohmann_json libxxhash zlib libzip) -MMD -MF \$out.d -c \$in -o \$out"
  echo "  depfile = \$out.d"
  echo 'rule link'
  echo "  command = \$clang \$in -o \$out ${LDFLAGS-} $(pkg-config --libs fmt libxxhash zlib)"
  for source in test/fuzz/targets.cpp lib/io/*.cpp lib/io/*/*.cpp lib/checkpoint/*.cpp; do
    echo "build $folder/$source.o: compile $source"
    objects=("$folder/$source.o" "${objects[@]}")
  done
  echo "build $folder/fuzzer: link ${objects[*]// /$ }"
} >"$folder/build.ninja"
ninja -f "$folder/build.ninja" -j "$jobs" >&2

status=0
for target in "${targets[@]}"; do
  mkdir -p "$folder/corpus/$target"
  # shellcheck disable=SC2086  # the patterns are to be expanded
  cp ${seeds_of[$target]} "$folder/corpus/$target/"
  log=$folder/$target.log
  if REEL_FUZZ_TARGET=$target REEL_NUM_THREADS=1 "$folder/fuzzer" "$folder/corpus/$target" \
    -max_total_time="$seconds" -timeout=20 -malloc_limit_mb=512 -artifact_prefix="$folder/$target-" 2>"$log"; then
    echo "$target: nothing found. $(grep '^Done' "$log")"
  else
    grep -v '^#[0-9]' "$log" | tail -n 60 >&2
    echo "$target: found a fault; see $log. To repeat it: REEL_FUZZ_TARGET=$target $folder/fuzzer FILE"
    status=1
  fi
done
exit "$status"
