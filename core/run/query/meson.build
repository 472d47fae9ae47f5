core_sources += files(
  'mr-cursor.c',
  'mr-fetch.c',
  'mr-pass.c',
  'mr-prepared.c',
  'mr-query-engine.c',
  'mr-query-parameters.c',
  'mr-query.c',
  'mr-virtual-run.c',
  'mr-watchdog.c',
)
