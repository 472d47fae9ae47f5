core_tests += {
  'sql-parse': files('test-parse.c'),
}
