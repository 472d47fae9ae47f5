subdir('cli')
millrace = executable('millrace', cli_sources, dependencies: core, install: true)

programs = [millrace]
if build_designer
  subdir('gui')
  designer = executable('millrace-designer', designer_sources, dependencies: ui, install: true)
  programs += designer
endif

# What `./run build` builds.
alias_target('programs', programs)
