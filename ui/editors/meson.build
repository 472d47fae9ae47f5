# Connections and datastores.
ui_sources += files(
  'mr-capture-view.c',
  'mr-column-tables.c',
  'mr-connection-dialog.c',
  'mr-connection-page.c',
  'mr-datastore-page.c',
  'mr-dropped-files.c',
  'mr-path-picker.c',
  'mr-replicate-dialog.c',
  'mr-reversals.c',
  'mr-schema-dialog.c',
  'mr-server-form.c',
  'mr-table-picker.c',
)
ui_sources += import('gnome').compile_resources(
  'connections-resources',
  'connections.gresource.xml',
  c_name: 'mr_connections',
)

ui_sources += files()
ui_sources += files('mr-mapping-page.c')

subdir('component')
ui_sources += files(
  'mr-completer.c',
  'mr-component-editor.c',
  'mr-how-page.c',
  'mr-module-page.c',
  'mr-plan-view.c',
  'mr-select-editor.c',
  'mr-sql-dialog.c',
  'mr-sql-page.c',
  'mr-step-card.c',
  'mr-strategy-card.c',
  'mr-target-rows.c',
)
ui_sources += import('gnome').compile_resources(
  'mapping-editors-resources',
  'mapping-editors.gresource.xml',
  c_name: 'mr_mapping_editors',
)
