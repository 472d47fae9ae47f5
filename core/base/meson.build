core_sources += files(
  'mr-error.c',
)
