# shellcheck shell=bash disable=SC2154  # the settings come from common.sh and dependencies.sh
# Configuring and building the folders under build/.

# Checkouts in different folders share their cached objects.
export CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=true
# Without these, ccache passes over whatever uses a precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
# Or it would hash the precompiled header again for every source, which is most of the cost of a hit.
export CCACHE_INODECACHE=true

# The best x86 variant that this processor runs, as Meson's array.
native_isas() {
  local macros isas=''
  macros=$("${cxx[@]}" -march=native -dM -E -x c++ /dev/null 2>/dev/null) || true
  if [[ $(grep -cE '__(AVX2|FMA)__' <<<"$macros") == 2 ]]; then isas="'avx2'"; fi
  if [[ $(grep -cE '__AVX512(F|CD|DQ|BW|VL)__' <<<"$macros") == 5 ]]; then isas="'avx512'"; fi
  echo "[$isas]"
}

# The sources under test/ that have a test tagged [threads], and those of the headers that they include, as
# Meson's array.
thread_test_sources() (
  cd "$root" || exit
  mapfile -t tagged < <(grep -rlF --include='*.cpp' '[threads]' test)
  {
    printf '%s\n' "${tagged[@]}"
    sed -n 's|^#include "\(test/.*\)\.hpp"$|\1.cpp|p' "${tagged[@]}"
  } | LC_ALL=C sort -u | while read -r source; do
    if [[ -f $source && $source != test/support/* ]]; then echo "${source#test/}"; fi
  done | paste -sd,
)

# The compiler's command, through ccache if there is one.
cached_compiler() {
  if has_command ccache && [[ ${cxx[*]} != *ccache* ]]; then echo "ccache ${cxx[*]}"; else echo "${cxx[*]}"; fi
}

# configure release|sanitize|threads|lint|newest [STAMP]: brings that folder up to date, and sets build_dir.
# Another stamp than the last time's empties the folder. Call require first.
# The options depend on the machine and not on the command, so commands do not undo each other's work.
configure() {
  build_dir=$root/build/$1
  if [[ $PATH == "$environment/bin:"* ]]; then build_dir=$root/build/conda-$1; fi
  local examples=enabled tests=true peer='' blas='' liblinear=disabled werror=false architectures
  if [[ -n $(missing_packages programs) ]]; then examples=disabled; fi
  if [[ -n $(missing_packages tests) ]]; then tests=false; fi
  if has_libtorch; then peer=$libtorch; fi
  if has_gemm_peers; then blas=$gemm_peers; fi
  if has_liblinear; then liblinear=enabled; fi
  if [[ $1 == threads ]]; then examples=disabled; fi
  if [[ $1 == threads || $1 == newest ]]; then peer='' blas='' liblinear=disabled; fi
  if [[ $1 == lint || ($1 == release && ${CI-} == true) ]]; then werror=true; fi
  local options=(-Dlibdir=lib "-Dexamples=$examples" "-Dtests=$tests" "-Dlibtorch=$peer" "-Dwerror=$werror")
  options+=("-Dliblinear=$liblinear" "-Dgemm_peers=$blas")
  if [[ $1 == release ]] && wants_cuda; then
    require_cuda
    architectures=$(gpu_architectures)
    options+=(-Dcuda=enabled "-Dgpu_architectures=$architectures")
  else
    options+=(-Dcuda=disabled)
  fi
  if [[ $1 == sanitize ]]; then
    # No warnings: the instrumentation makes GCC warn about sound code, and the other builds show the rest.
    options+=(
      '-Db_sanitize=address,undefined' -Db_lundef=false -Doptimization=1 -Dwarning_level=0 "-Disas=$(native_isas)"
      '-Dcpp_args=-fno-sanitize-recover=all -fno-omit-frame-pointer -g1'
    )
  elif [[ $1 == threads ]]; then
    options+=(
      -Db_sanitize=thread -Db_lundef=false -Doptimization=1 -Dwarning_level=0 '-Disas=[]' -Dcpp_args=-g1
      "-Donly_tests=$(thread_test_sources)"
    )
  elif [[ $1 == newest ]]; then
    # The system's MPI goes with the system's compiler.
    options+=(-Dmpi=disabled)
  fi

  local compiler toolchain setup=(meson setup)
  compiler=$(cached_compiler)
  # Clang's precompiled headers hold their checkout's path, so no other checkout can use them.
  if [[ $("${cxx[@]}" --version) == *clang* ]]; then export CCACHE_NAMESPACE=$root; fi
  # Meson reads these once, so a change needs a new folder.
  toolchain="$root $compiler $(command -v "${cxx[0]}" meson) ${CXXFLAGS-} ${LDFLAGS-}${2:+ $2}"
  if [[ $(cat "$build_dir/toolchain" 2>/dev/null) != "$toolchain" ]]; then
    rm -rf "$build_dir"
  elif [[ $(cat "$build_dir/options" 2>/dev/null) == "${options[*]}" ]]; then
    return
  else
    setup+=(--reconfigure)
  fi
  say "configuring ${build_dir#"$root/"}"
  CXX=$compiler quietly "${setup[@]}" "${options[@]}" "$build_dir" "$root"
  echo "$toolchain" >"$build_dir/toolchain"
  echo "${options[*]}" >"$build_dir/options"
}

# build TARGET...: in the folder last configured.
build() { meson compile -C "$build_dir" -j "$jobs" "$@" >&2; }

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  local output
  if ! output=$("$@" 2>&1); then
    printf '%s\n' "$output" >&2
    return 1
  fi
}
