core_tests += {
  'drivers-address': files('test-address.c'),
  'drivers-file-read': files('file-fixture.c', 'test-file-read.c'),
  'drivers-file-write': files('file-fixture.c', 'test-file-write.c'),
  'drivers-server-text': files('test-server-text.c'),
  'drivers-shredder': files('test-shredder.c'),
  'drivers-sqlite': files('test-sqlite.c'),
}
if 'postgresql' in driver_libraries
  core_tests += {
    'drivers-pgoutput': files('test-pgoutput.c'),
    'drivers-postgresql': files('test-postgresql.c'),
  }
endif

if 'mariadb' in driver_libraries
  core_tests += {'drivers-binlog': files('test-binlog.c')}
endif
if 'mariadb' in driver_libraries
  core_tests += {'drivers-mariadb': files('test-mariadb.c')}
endif
if 'odbc' in driver_libraries
  test(
    'drivers-odbc',
    executable('test-drivers-odbc', 'test-odbc.c', dependencies: test_support, link_args: '-Wl,--wrap=mr_library_find'),
    env: test_environment,
    protocol: 'tap',
    suite: 'core',
  )
endif
