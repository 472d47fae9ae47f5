core_tests += {
  'store-forms': files('test-store.c'),
}
