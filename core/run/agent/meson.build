core_sources += files(
  'mr-job-status.c',
)
