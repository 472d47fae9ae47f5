core_sources += files(
  'mr-audit-columns.c',
  'mr-lua-library.c',
  'mr-module-choice.c',
  'mr-module-columns.c',
  'mr-module-parse.c',
  'mr-module-render.c',
  'mr-module.c',
  'mr-output.c',
  'mr-parsing.c',
  'mr-sandbox.c',
  'mr-template.c',
)
