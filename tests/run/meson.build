core_tests += {
  'run-workspace': files('test-workspace.c'),
  'run-history': files('test-history.c'),
  'run-streams': files('test-streams.c'),
}
