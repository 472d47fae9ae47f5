core_dependencies += dependency('odbcinst', include_type: 'system')
core_sources += files(
  'mr-odbc-call.c',
  'mr-odbc-catalog.c',
  'mr-odbc-connect.c',
  'mr-odbc-error.c',
  'mr-odbc-form.c',
  'mr-odbc-parameters.c',
  'mr-odbc-product.c',
  'mr-odbc-reader.c',
  'mr-odbc-statement.c',
  'mr-odbc-syntax.c',
  'mr-odbc-types.c',
  'mr-odbc-writer.c',
  'mr-odbc.c',
)
