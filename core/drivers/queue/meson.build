core_sources += files('mr-queue-catalog.c', 'mr-queue.c', 'mr-spool.c')
