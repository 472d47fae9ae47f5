core_sources += files(
  'mr-driving.c',
  'mr-eager.c',
  'mr-estimate.c',
  'mr-implied.c',
  'mr-optimization.c',
  'mr-region.c',
  'mr-sending.c',
  'mr-top.c',
)
