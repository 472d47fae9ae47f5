core_sources += files(
  'mr-cross-reference.c',
  'mr-hold.c',
  'mr-omissions.c',
  'mr-reject-check.c',
  'mr-reject-sheet.c',
  'mr-rejects.c',
  'mr-screen.c',
  'mr-sifter.c',
)
