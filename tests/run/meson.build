core_tests += {
  'run-history': files('test-history.c'),
}
