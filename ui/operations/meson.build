ui_sources += files(
  'mr-advice-group.c',
  'mr-agent-dialog.c',
  'mr-agent-panel.c',
  'mr-alert-page.c',
  'mr-delivery-list.c',
  'mr-job-row.c',
  'mr-run-list.c',
  'mr-schedule-editor.c',
  'mr-timeline.c',
  'mr-when-page.c',
)
ui_sources += import('gnome').compile_resources(
  'operations-resources',
  'operations.gresource.xml',
  source_dir: ['.', '../../data/icons'],
  c_name: 'mr_operations',
)
