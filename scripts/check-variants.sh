#!/usr/bin/env bash
# Checks that no code of an instruction set's variant can run before the processor has been asked.
# Usage: check-variants.sh BUILD_DIR
set -euo pipefail

status=0
for object in "${1:?usage: check-variants.sh BUILD_DIR}"/ops/cpu/kernels-*.o; do
  if [[ ! -f $object ]]; then
    echo "check-variants: no kernel objects in $1: build the library first" >&2
    exit 1
  fi
  isa=$(basename "$object" .o)
  globals=$(nm --defined-only --extern-only --format=just-symbols "$object")
  if [[ $globals != "reel_kernels_${isa#kernels-}" ]]; then
    printf 'check-variants: %s should export its entry point alone, but exports:\n%s\n' "$object" "$globals" >&2
    status=1
  fi
  if [[ $(objdump --section-headers "$object") == *.init_array* ]]; then
    echo "check-variants: $object has a static initialiser, which would run on any processor" >&2
    status=1
  fi
done

# Elsewhere only the wrappers of the Fourier transforms and of SDCA's rows, which are called after asking, may
# have AVX instructions.
strays=$(objdump --disassemble --no-show-raw-insn "$1"/libreel.so.*.p/*.o |
  awk '/>:$/ { name = $2 } /\tv[a-z0-9]+ .*%[xyz]mm/ && name !~ /run_with_avx2|sdca12_GLOBAL__N_14Avx23run/ && !seen[name]++ { print name }')
if [[ -n $strays ]]; then
  printf 'check-variants: these have AVX instructions, but may run on any processor:\n%s\n' "$strays" >&2
  status=1
fi
exit "$status"
