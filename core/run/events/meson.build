core_sources += files(
  'mr-intake.c',
  'mr-portion.c',
  'mr-queues.c',
  'mr-replay.c',
  'mr-staging.c',
  'mr-tap.c',
)
