# Grids and charts.
ui_sources += files(
  'mr-filling.c',
  'mr-format.c',
  'mr-histogram.c',
  'mr-code-group.c',
  'mr-invoke-dialog.c',
  'mr-rows-grid.c',
  'mr-time-chart.c',
)
ui_sources += import('gnome').compile_resources(
  'data-resources',
  'data.gresource.xml',
  c_name: 'mr_data',
)

ui_sources += files(
  'mr-chooser.c',
  'mr-document.c',
  'mr-drag.c',
  'mr-drop-down.c',
  'mr-keyring.c',
  'mr-page.c',
  'mr-passwords.c',
  'mr-property-rows.c',
  'mr-state.c',
  'mr-ui.c',
  'mr-worker.c',
)

ui_sources += files('mr-code-view.c')
ui_sources += import('gnome').compile_resources(
  'languages-resources',
  'languages/languages.gresource.xml',
  source_dir: 'languages',
  c_name: 'mr_languages',
)
