ui_sources += files(
  'mr-history-panel.c',
  'mr-job-news.c',
  'mr-job.c',
  'mr-journal-group.c',
  'mr-journals-panel.c',
  'mr-live-panel.c',
  'mr-preview-panel.c',
  'mr-pulse.c',
  'mr-question.c',
  'mr-reading.c',
  'mr-remedy-button.c',
  'mr-repeat-dialog.c',
  'mr-report-view.c',
  'mr-retirement.c',
  'mr-run-button.c',
  'mr-running-mark.c',
  'mr-status-icon.c',
)
ui_sources += import('gnome').compile_resources(
  'panels-resources',
  'panels.gresource.xml',
  c_name: 'mr_panels',
)
