core_tests += {
  'sql-parse': files('test-parse.c'),
  'sql-typing': files('sample-table.c', 'test-typing.c'),
}

libpq = dependency('libpq', required: false, include_type: 'system')
if libpq.found() and 'mariadb' in driver_libraries
  test(
    'sql-conformance',
    executable(
      'test-sql-conformance',
      files('edge-cases.c', 'sample-server.c', 'sample-table.c', 'test-conformance.c'),
      dependencies: [test_support, libpq, driver_libraries['mariadb']],
    ),
    env: test_environment,
    protocol: 'tap',
    suite: 'core',
    timeout: 300,
  )
else
  message('A client library is missing: expressions will not be compared with the servers')
endif
