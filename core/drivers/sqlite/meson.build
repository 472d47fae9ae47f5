core_sources += files(
  'mr-sqlite-value.c',
)
