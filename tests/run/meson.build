core_tests += {
  'run-history': files('test-history.c'),
  'run-streams': files('test-streams.c'),
}
