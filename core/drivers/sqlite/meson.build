core_sources += files(
  'mr-sqlite-alter.c',
  'mr-sqlite-catalog.c',
  'mr-sqlite-claim.c',
  'mr-sqlite-clash.c',
  'mr-sqlite-ddl.c',
  'mr-sqlite-error.c',
  'mr-sqlite-examine.c',
  'mr-sqlite-guard-sql.c',
  'mr-sqlite-guard.c',
  'mr-sqlite-link.c',
  'mr-sqlite-lock.c',
  'mr-sqlite-source.c',
  'mr-sqlite-reader.c',
  'mr-sqlite-snapshot.c',
  'mr-sqlite-syntax.c',
  'mr-sqlite-types.c',
  'mr-sqlite-value.c',
  'mr-sqlite-write-back.c',
  'mr-sqlite-writer.c',
  'mr-sqlite.c',
)

subdir('functions')
