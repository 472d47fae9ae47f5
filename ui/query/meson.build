ui_sources += files(
  'mr-answer-view.c',
  'mr-chart-view.c',
  'mr-chart.c',
  'mr-explanation.c',
  'mr-parameter-bar.c',
  'mr-query-panel.c',
  'mr-save-dialog.c',
  'mr-serving-rows.c',
  'mr-usage-panel.c',
)
ui_sources += import('gnome').compile_resources(
  'query-resources',
  'query.gresource.xml',
  c_name: 'mr_query_ui',
)
