core_sources += files(
  'mr-balance.c',
  'mr-catch-up.c',
  'mr-quality.c',
  'mr-reconcile.c',
  'mr-totals.c',
)
