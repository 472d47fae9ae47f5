core_tests += {
  'km-module': files('test-module.c'),
}
