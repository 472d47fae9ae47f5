ui_sources += files()
ui_sources += files(
  'mr-history-panel.c',
  'mr-preview-panel.c',
  'mr-run-button.c',
)
