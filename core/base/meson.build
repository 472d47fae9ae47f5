core_sources += files(
  'mr-batch.c',
  'mr-calendar.c',
  'mr-decimal.c',
  'mr-duration.c',
  'mr-error.c',
  'mr-interval.c',
  'mr-names.c',
  'mr-row-bag.c',
  'mr-secret.c',
  'mr-type.c',
  'mr-value-convert.c',
  'mr-value.c',
)
