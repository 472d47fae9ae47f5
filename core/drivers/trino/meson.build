core_sources += files(
  'mr-trino-catalog.c',
  'mr-trino-error.c',
  'mr-trino-page.c',
  'mr-trino-query.c',
  'mr-trino-reader.c',
  'mr-trino-settings.c',
  'mr-trino-staging.c',
  'mr-trino-statement.c',
  'mr-trino-syntax.c',
  'mr-trino-upkeep.c',
  'mr-trino-work.c',
  'mr-trino.c',
)
soup_sources += files('mr-trino-http.c')
