ui_sources += files(
  'mr-document.c',
  'mr-drag.c',
  'mr-page.c',
  'mr-property-rows.c',
  'mr-ui.c',
  'mr-worker.c',
)
