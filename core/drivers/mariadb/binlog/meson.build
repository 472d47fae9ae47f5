core_sources += files(
  'mr-binlog-backlog.c',
  'mr-binlog-catalog.c',
  'mr-binlog-event.c',
  'mr-binlog-position.c',
  'mr-binlog-reader.c',
  'mr-binlog-rights.c',
  'mr-binlog-spool.c',
  'mr-binlog-statement.c',
  'mr-binlog-stream.c',
  'mr-binlog-table.c',
  'mr-binlog-value.c',
  'mr-binlog.c',
)
