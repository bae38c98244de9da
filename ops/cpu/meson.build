sources += files(
  'cache_sizes.cpp',
  'copy.cpp',
  'cpu_backend.cpp',
  'isa.cpp',
  'map.cpp',
  'reduce.cpp',
  'update.cpp',
)

subdir('attention')
subdir('indexing')
subdir('normalization')
subdir('products')
subdir('recurrent')
subdir('rows')
subdir('sampling')
subdir('sequences')
subdir('windows')

# The same sources are compiled once for each instruction set.
variant_sources = files(
  'simd/attention.cpp',
  'simd/conversions.cpp',
  'simd/dots.cpp',
  'simd/entry.cpp',
  'simd/normalization.cpp',
  'simd/packing.cpp',
  'simd/products.cpp',
  'simd/recurrent.cpp',
  'simd/reductions.cpp',
  'simd/rows.cpp',
  'simd/sampling.cpp',
  'simd/updates.cpp',
  'simd/windows.cpp',
  'simd/winograd.cpp',
)
variant_flags = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  x86_flags = {
    'avx2': ['-mavx2', '-mfma', '-mf16c'],
    'avx512': ['-mavx512f', '-mavx512cd', '-mavx512dq', '-mavx512bw', '-mavx512vl', '-mfma', '-mf16c'],
  }
  foreach isa : get_option('isas')
    variant_flags += {isa: x86_flags[isa]}
    library_args += '-DREEL_HAVE_' + isa.to_upper()
  endforeach
endif

localize = find_program('../../scripts/localize-symbols.sh')
objcopy = find_program('objcopy')
# GCC 12 warns of the "undefined" vectors inside its own AVX-512 intrinsics.
variant_args = cpp.get_supported_arguments('-fno-gnu-unique', '-Wno-maybe-uninitialized', '-Wno-uninitialized')
# For `vectors_at_once`: on x86, GCC interleaves independent chains only if told to. Clang always does.
interleaving = cpp.get_id() == 'gcc' ? ['-fschedule-insns', '-fsched-pressure'] : []

foreach isa, flags : variant_flags
  entry = 'reel_kernels_' + isa
  if get_option('b_sanitize') == 'address,undefined'
    # The baseline does not run where there is a better variant. Following the scopes of vectors would keep
    # them out of registers, and takes six times as long to compile.
    is_unused = isa == 'baseline' and variant_flags.keys().length() > 1
    flags += is_unused ? '-fno-sanitize=all' : '-fno-sanitize-address-use-after-scope'
  endif
  settings = {
    'include_directories': library_includes,
    'dependencies': xsimd_dep,
    'gnu_symbol_visibility': 'inlineshidden',
    'override_options': ['b_lto=false'],
    'pic': true,
  }
  arguments = [library_args, variant_args, flags, '-DREEL_SIMD_ISA=' + entry]
  maps = static_library('maps-' + isa, 'simd/maps.cpp', cpp_args: [arguments, interleaving], kwargs: settings)
  variant = static_library(
    'kernels-' + isa,
    variant_sources + (isa == 'avx512' ? files('simd/amx.cpp') : []),
    link_whole: maps,
    cpp_args: arguments,
    kwargs: settings,
  )
  kernel_objects += custom_target(
    input: variant,
    output: 'kernels-' + isa + '.o',
    command: [localize, '@INPUT@', '@OUTPUT@', entry, objcopy, cpp.cmd_array()],
  )
endforeach
