fuzz_sources = files('../drivers/file-fixture.c', 'fuzz-files.c', 'fuzz-sink.c', 'fuzz-text.c', 'fuzz.c')
if 'postgresql' in driver_libraries
  fuzz_sources += files('fuzz-pgoutput.c')
endif
if 'mariadb' in driver_libraries
  fuzz_sources += files('fuzz-binlog.c')
endif
if get_option('trino').allowed()
  fuzz_sources += files('fuzz-trino.c')
endif
core_tests += {'fuzz-replay': fuzz_sources + files('test-replay.c')}

# For `./run test fuzz`: it links only with clang.
executable(
  'fuzz',
  fuzz_sources,
  'libfuzzer.c',
  dependencies: test_support,
  link_args: '-fsanitize=fuzzer',
  build_by_default: false,
)
