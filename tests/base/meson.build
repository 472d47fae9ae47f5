core_tests += {
  'base-duration': files('test-duration.c'),
}
