subdir('cli')
millrace = executable('millrace', cli_sources, dependencies: core, install: true)

custom_target(
  output: 'millrace.1',
  input: [data / 'man/from-help.py', data / 'man/millrace-tail.1'],
  command: [find_program('python3'), '@INPUT0@', millrace, '@INPUT1@'],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

subdir('sqlite')

programs = [millrace, sqlite_extension]
if build_designer
  subdir('gui')
  designer = executable('millrace-designer', designer_sources, dependencies: ui, install: true)
  programs += designer
endif

# What `./run build` builds.
alias_target('programs', programs)
