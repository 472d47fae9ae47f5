# Connections and datastores.
ui_sources += files(
  'mr-connection-dialog.c',
  'mr-connection-page.c',
  'mr-datastore-page.c',
  'mr-dropped-files.c',
  'mr-replicate-dialog.c',
)

ui_sources += files()
ui_sources += files('mr-mapping-page.c')
