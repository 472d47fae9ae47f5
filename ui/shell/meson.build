ui_sources += files(
  'mr-application.c',
  'mr-pages.c',
  'mr-main-window.c',
)
