core_sources += files(
  'mr-report.c',
)
