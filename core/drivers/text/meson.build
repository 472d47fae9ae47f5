core_sources += files(
  'mr-text-document.c',
  'mr-text.c',
)
