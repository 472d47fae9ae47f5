core_tests += {
  'base-duration': files('test-duration.c'),
  'base-quoting': files('test-quoting.c'),
  'base-value': files('test-value.c'),
}
