core_tests += {
  'base-duration': files('test-duration.c'),
  'base-value': files('test-value.c'),
}
