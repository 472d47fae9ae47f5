core_sources += files(
  'mr-openapi.c',
  'mr-service-answer.c',
  'mr-service-format.c',
  'mr-service-query.c',
  'mr-service-set.c',
  'mr-service-token.c',
  'mr-service.c',
)
