ui_sources += files(
  'mr-history-panel.c',
  'mr-job.c',
  'mr-preview-panel.c',
  'mr-reading.c',
  'mr-report-view.c',
  'mr-run-button.c',
  'mr-status-icon.c',
)
ui_sources += import('gnome').compile_resources(
  'panels-resources',
  'panels.gresource.xml',
  c_name: 'mr_panels',
)
