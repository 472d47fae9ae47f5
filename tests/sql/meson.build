core_tests += {
  'sql-parse': files('test-parse.c'),
  'sql-typing': files('sample-table.c', 'test-typing.c'),
}

libpq = dependency('libpq', required: false, include_type: 'system')
if libpq.found()
  test(
    'sql-conformance',
    executable(
      'test-sql-conformance',
      files('sample-server.c', 'sample-table.c', 'test-conformance.c'),
      dependencies: [test_support, libpq, driver_libraries.get('mariadb', [])],
    ),
    env: test_environment,
    protocol: 'tap',
    suite: 'core',
    timeout: 300,
  )
else
  message('libpq is not installed: expressions will not be compared with PostgreSQL')
endif
