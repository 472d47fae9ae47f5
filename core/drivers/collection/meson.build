core_sources += files(
  'mr-collection-reader.c',
  'mr-collection.c',
  'mr-html-text.c',
  'mr-walk.c',
)
