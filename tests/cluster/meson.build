# These need a Trino cluster, so run.py runs them and `meson test` does not.
if get_option('trino').allowed() and 'postgresql' in driver_libraries
  executable(
    'test-cluster-conformance',
    files('../sql/edge-cases.c', '../sql/sample-table.c', 'test-conformance.c'),
    dependencies: test_support,
    override_options: ['optimization=0'],
  )
endif
