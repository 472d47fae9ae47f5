core_sources += files(
  'mr-api-form.c',
  'mr-console.c',
  'mr-deadline.c',
  'mr-json-scan.c',
  'mr-json.c',
  'mr-mishaps.c',
  'mr-operator.c',
)

soup_sources += files(
  'mr-api.c',
  'mr-data-api.c',
  'mr-exchange.c',
  'mr-gate.c',
  'mr-http.c',
)
