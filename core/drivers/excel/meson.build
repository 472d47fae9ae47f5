core_sources += files(
  'mr-xlsx-book.c',
  'mr-xlsx-cell.c',
  'mr-xlsx-part.c',
  'mr-xlsx-rows.c',
  'mr-xlsx-sheet.c',
  'mr-xlsx-strings.c',
  'mr-xlsx-writer.c',
)
