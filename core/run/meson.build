core_sources += files(
  'mr-workspace-commands.c',
  'mr-workspace.c',
  'mr-history.c',
  'mr-prefetch.c',
  'mr-row-diff.c',
  'mr-report.c',
)
