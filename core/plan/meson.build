core_sources += files(
  'mr-mirror.c',
  'mr-placement.c',
  'mr-plan-inside.c',
  'mr-plan-load.c',
  'mr-plan-range.c',
  'mr-plan-read.c',
  'mr-plan-text.c',
  'mr-planner.c',
  'mr-pool.c',
  'mr-support.c',
)
subdir('rel')
subdir('optimizer')
subdir('aggregates')
subdir('delta')
subdir('sql')
subdir('target')
