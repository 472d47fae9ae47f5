core_sources += files(
  'mr-alternatives.c',
  'mr-compose.c',
  'mr-lower.c',
  'mr-optimize.c',
  'mr-rel.c',
  'mr-unfold.c',
)
