core_sources += files(
  'mr-change-message.c',
  'mr-drop.c',
  'mr-event-rows.c',
  'mr-growth.c',
  'mr-queue-catalog.c',
  'mr-queue.c',
  'mr-spool.c',
  'mr-unpacker.c',
)
