core_sources += files(
  'mr-mariadb-alter.c',
  'mr-mariadb-catalog.c',
  'mr-mariadb-column.c',
  'mr-mariadb-connect.c',
  'mr-mariadb-ddl.c',
  'mr-mariadb-error.c',
  'mr-mariadb-form.c',
  'mr-mariadb-measure.c',
  'mr-mariadb-parents.c',
  'mr-mariadb-reader.c',
  'mr-mariadb-role.c',
  'mr-mariadb-source.c',
  'mr-mariadb-stage.c',
  'mr-mariadb-statement.c',
  'mr-mariadb-syntax.c',
  'mr-mariadb-types.c',
  'mr-mariadb-watch.c',
  'mr-mariadb-writer.c',
  'mr-mariadb.c',
)

subdir('binlog')
