core_sources += files(
  'mr-sqlite-value.c',
)

subdir('functions')
