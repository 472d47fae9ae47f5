core_sources += files(
  'mr-export.c',
  'mr-object-read.c',
  'mr-object-write.c',
  'mr-own-file.c',
  'mr-reach.c',
  'mr-repository.c',
  'mr-test-xml.c',
  'mr-xml.c',
)
