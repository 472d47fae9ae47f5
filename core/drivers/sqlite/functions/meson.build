core_sources += files(
  'mr-call.c',
  'mr-cast-functions.c',
  'mr-decimal-functions.c',
  'mr-exact-sum.c',
  'mr-interval-functions.c',
  'mr-math-functions.c',
  'mr-ordered-aggregates.c',
  'mr-sqlite-functions.c',
  'mr-statistics-aggregates.c',
  'mr-sum-aggregates.c',
  'mr-time-field-functions.c',
  'mr-time-functions.c',
)
