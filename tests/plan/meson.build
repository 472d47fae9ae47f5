core_tests += {
  'plan-text': files('test-text.c'),
}
