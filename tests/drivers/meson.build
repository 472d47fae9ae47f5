core_tests += {
  'drivers-file-read': files('file-fixture.c', 'test-file-read.c'),
  'drivers-file-write': files('file-fixture.c', 'test-file-write.c'),
  'drivers-sqlite': files('test-sqlite.c'),
}
