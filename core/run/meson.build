core_sources += files(
  'mr-history.c',
  'mr-prefetch.c',
  'mr-row-diff.c',
  'mr-report.c',
)
