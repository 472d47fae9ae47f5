core_sources += files(
  'mr-entail.c',
  'mr-flat.c',
  'mr-match.c',
  'mr-navigate.c',
  'mr-rel-print.c',
  'mr-rollup.c',
  'mr-wish.c',
)
