test_support_sources = files(
  'mr-test-database.c',
  'mr-test-files.c',
  'mr-test-mariadb.c',
  'mr-test-postgres.c',
  'mr-test-sqlite.c',
)
test_support = declare_dependency(
  link_with: static_library('test-support', test_support_sources, dependencies: core),
  include_directories: include_directories('.'),
  dependencies: core,
)
