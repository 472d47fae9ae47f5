core_sources += files(
  'mr-courier.c',
  'mr-herald.c',
  'mr-run-event.c',
  'mr-site-datastore.c',
  'mr-site-folder.c',
  'mr-site-graphs.c',
  'mr-site-pages.c',
  'mr-site.c',
)
