core_sources += files(
  'mr-census.c',
  'mr-cross-reference.c',
  'mr-hash-pile.c',
  'mr-hold.c',
  'mr-omissions.c',
  'mr-reject-check.c',
  'mr-reject-sheet.c',
  'mr-rejects.c',
  'mr-screen.c',
  'mr-sifter.c',
  'mr-standing.c',
)
