core_sources += files(
  'mr-plain-sql.c',
  'mr-repeats.c',
  'mr-sql-block.c',
  'mr-sql-join.c',
  'mr-sql-page.c',
  'mr-sql-search.c',
  'mr-sql-writer.c',
)
